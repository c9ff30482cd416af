//! Excel workbooks: what a cell shows, and edits to a workbook's XML that leave the rest alone.

pub mod markup;
pub mod sheet;
pub mod shown;
pub mod survey;
