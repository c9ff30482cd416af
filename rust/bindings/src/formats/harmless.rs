//! Users' text as it is written out.

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::PyString;
use scantly_core::formats::harmless;

use crate::add_functions;

/// A lone surrogate, as in the name of a file that is not in UTF-8, becomes one U+FFFD.
pub fn sound<'a>(text: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
    text.to_str().map(Into::into).or_else(|_| {
        let bytes = text.call_method1("encode", ("utf-16", "surrogatepass"))?;
        Ok(bytes.call_method1("decode", ("utf-16", "replace"))?.extract::<String>()?.into())
    })
}

#[pyfunction]
fn visible(text: &Bound<'_, PyString>) -> PyResult<String> {
    Ok(harmless::visible(&sound(text)?, false).into())
}

#[pyfunction]
fn harmless_json(text: &Bound<'_, PyString>) -> PyResult<String> {
    Ok(harmless::json(&sound(text)?).into())
}

#[pyfunction]
#[pyo3(signature = (text, *, keeps_lines = false))]
fn harmless_cell(text: &Bound<'_, PyString>, keeps_lines: bool) -> PyResult<String> {
    Ok(harmless::cell(&sound(text)?, keeps_lines))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module, harmless_cell, harmless_json, visible)
}
