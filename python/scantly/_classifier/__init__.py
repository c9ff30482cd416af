"""Front doors for one class a row."""
