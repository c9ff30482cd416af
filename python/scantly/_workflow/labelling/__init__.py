"""What people have said about a sheet's rows: in its label column, in a copy, and in reviews."""
