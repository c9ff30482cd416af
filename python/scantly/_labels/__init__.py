"""Every form of label, parsed once: tags, classes and candidate sets."""
