//! Everything that can go wrong in the core.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error, PartialEq)]
pub enum Error {
    #[error("{what} has size {found}, but {expected} was expected")]
    Shape { what: &'static str, found: usize, expected: usize },
    #[error("{what} is {value}, but it must be {requirement}")]
    Value { what: &'static str, value: f64, requirement: &'static str },
    #[error("the sparse matrix is damaged: {0}; rebuild it from its source")]
    Structure(String),
    #[error("line {line}: {cause}")]
    Parse { line: usize, cause: String },
    #[error("{0}")]
    Format(String),
    #[error("a pattern cannot be used: {0}")]
    Pattern(String),
    #[error("{what} could not be solved; add noise or a larger alpha, or rescale the features")]
    Singular { what: &'static str },
    #[error("{what} needs {bytes} bytes of memory, which the system refused")]
    Memory { what: &'static str, bytes: u128 },
    #[error("interrupted")]
    Interrupted,
}

/// Fails unless `found` is the `expected` size.
pub fn check_size(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Shape { what, found, expected }) }
}
