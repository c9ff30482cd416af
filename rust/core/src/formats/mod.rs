//! Parsers for the sparse text formats.
