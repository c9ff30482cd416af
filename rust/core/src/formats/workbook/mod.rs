//! Excel workbooks: what a cell shows, and edits to a workbook's XML that leave the rest alone.

pub mod book;
mod guidance;
mod markup;
mod package;
mod range;
pub mod sheet;
pub mod shown;
mod styles;
pub mod summary;
pub mod survey;
