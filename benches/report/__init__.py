"""Tables, pictures and saved results."""
