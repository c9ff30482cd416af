"""What people know beside the labels: rules, guesses from elsewhere, and a tree of the labels."""
