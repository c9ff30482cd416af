//! `scantly._core`: converts arrays, detaches from the interpreter and maps errors.

mod arrays;
mod calibrator;
mod classes;
mod encoder;
mod formats;
mod game;
mod kernel;
mod kernel_ridge;
mod labels;
mod neighbors;
mod numbers;
mod rank;
mod ridge;
mod rmcv;
mod run;
mod scoring;
mod tagger;
mod text;
mod tree;

use pyo3::prelude::*;

/// Adds each `#[pyfunction]` named to a module.
macro_rules! add_functions {
    ($module:expr, $($function:ident),+) => {{
        $($module.add_function(wrap_pyfunction!($function, $module)?)?;)+
        Ok(())
    }};
}
pub(crate) use add_functions;

/// A result whose parts Python reads by name: a `types.SimpleNamespace`.
macro_rules! named {
    ($py:expr, $($name:ident = $value:expr),+ $(,)?) => {{
        let parts = pyo3::types::PyDict::new($py);
        $(parts.set_item(stringify!($name), $value)?;)+
        $crate::arrays::namespace(&parts)
    }};
}
pub(crate) use named;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(arrays::check_compressed, module)?)?;
    let parts: [(&str, Register); _] = [
        ("classes", classes::register),
        ("encoder", encoder::register),
        ("formats", formats::register),
        ("game", game::register),
        ("kernel", kernel::register),
        ("labels", labels::register),
        ("neighbors", neighbors::register),
        ("numbers", numbers::register),
        ("rank", rank::register),
        ("rmcv", rmcv::register),
        ("tagger", tagger::register),
        ("text", text::register),
        ("tree", tree::register),
    ];
    let importable = module.py().import("sys")?.getattr("modules")?;
    for (name, register) in parts {
        let part = PyModule::new(module.py(), name)?;
        register(&part)?;
        module.add_submodule(&part)?;
        importable.set_item(format!("scantly._core.{name}"), part)?;
    }
    Ok(())
}
