//! What helps a person through the sheet: highlighted rows, and labels to choose from.

use std::sync::{Arc, LazyLock};

use quick_xml::escape::partial_escape;
use regex::Regex;

use super::markup::{Edit, Element, prefixed};
use super::range::{Range, letters};
use super::sheet::Sheet;
use super::summary::OUR_SHEET;
use crate::formats::pattern;

/// Excel refuses a sheet whose parts are in another order. These are all from the first that we add.
const ORDER: &str = "conditionalFormatting dataValidations hyperlinks printOptions pageMargins \
    pageSetup headerFooter rowBreaks colBreaks customProperties cellWatches ignoredErrors \
    smartTags drawing legacyDrawing legacyDrawingHF drawingHF picture oleObjects controls \
    AlternateContent webPublishItems tableParts extLst";
static OUR_RULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r">LEN\((?:\$[A-Z]+[0-9]+(?:&amp;)?)+\)(?:&gt;|>)0<"));
static UNFIT_FOR_LIST: LazyLock<Regex> = LazyLock::new(|| pattern(r#"[,"\pC\pZ-- ]|^[=+@-]"#));
const LONGEST_LIST: usize = 255;

/// A rule, not a fill: it follows sorting, and lets go of a row whose flag is deleted.
pub fn highlight(sheet: &Sheet, cells: Range, flags: &[usize], style: &str) -> Vec<Edit> {
    let (mut edits, mut priority) = (Vec::new(), 1_u64);
    for old in sheet.root.named(&["conditionalFormatting"]) {
        let rules = old.named(&["cfRule"]).into_iter();
        let (ours, others): (Vec<_>, _) =
            rules.partition(|rule| OUR_RULE.is_match(sheet.xml(rule)));
        edits.extend(removed(&[old], &ours));
        let taken = others.iter().filter_map(|rule| rule.number("priority").ok());
        priority = taken.map(|taken| taken as u64 + 1).fold(priority, u64::max);
    }
    let flags: Vec<_> = flags.iter().map(|&at| format!("${}{}", letters(at), cells.top)).collect();
    let formula = format!("<formula>LEN({})&gt;0</formula>", flags.join("&amp;"));
    let rule = format!(r#"<cfRule type="expression" dxfId="{style}" priority="{priority}">"#);
    let xml = format!(
        r#"<conditionalFormatting sqref="{cells}">{rule}{formula}</cfRule></conditionalFormatting>"#
    );
    let place = sheet.root.place_for("conditionalFormatting", ORDER);
    edits.push((place, place, prefixed(&xml, sheet.root.prefix()).into()));
    edits
}

/// The labels as a drop-down's own list, if they fit in one.
pub fn as_list(labels: &[String]) -> Option<String> {
    let text = labels.join(",");
    let is_plain = !labels.iter().any(|label| UNFIT_FOR_LIST.is_match(label));
    (is_plain && text.chars().count() <= LONGEST_LIST).then(|| format!("\"{text}\""))
}

/// `lists` has a formula for each range. People may still type what is not on a list.
pub fn drop_downs(sheet: &Sheet, lists: &[(Range, String)]) -> Vec<Edit> {
    let is_ours = |column: &str| lists.iter().any(|(cells, _)| letters(cells.left) == column);
    let mut entries: Vec<String> = Vec::new();
    for old in sheet.root.named(&["dataValidations", "dataValidation"]) {
        let cells = old.attribute("sqref").unwrap_or_default();
        let mut columns = cells.split(|mark: char| !mark.is_ascii_uppercase());
        if columns.any(|column| !column.is_empty() && !is_ours(column)) {
            entries.push(sheet.xml(old).into());
        }
    }
    for (cells, formula) in lists {
        let kind = r#"type="list" allowBlank="1" showErrorMessage="0""#;
        let formula = format!("<formula1>{}</formula1>", partial_escape(formula));
        let entry = format!(r#"<dataValidation {kind} sqref="{cells}">{formula}</dataValidation>"#);
        entries.push(prefixed(&entry, sheet.root.prefix()).into());
    }
    let mut edits = without_those_moved(sheet);
    edits.push(sheet.root.with_list("dataValidations", &entries, ORDER));
    edits
}

/// Excel saves a list that lies on another sheet as an extension.
fn without_those_moved(sheet: &Sheet) -> Vec<Edit> {
    let (mention, mut edits) = (format!(">{OUR_SHEET}!"), Vec::new());
    for extensions in sheet.root.named(&["extLst"]) {
        for extension in &extensions.children {
            for list in extension.named(&["dataValidations"]) {
                let ours = list.children.iter().filter(|each| sheet.xml(each).contains(&mention));
                edits.extend(removed(&[extensions, extension, list], &ours.collect::<Vec<_>>()));
            }
        }
    }
    edits
}

/// A list that they would leave empty goes with them.
fn removed(ancestors: &[&Arc<Element>], elements: &[&Arc<Element>]) -> Vec<Edit> {
    let mut edits: Vec<Edit> = elements.iter().map(|e| (e.start, e.end, String::new())).collect();
    if let Some((&list, above)) = ancestors.split_last().filter(|_| !elements.is_empty()) {
        let n_left = list.children.len() - elements.len();
        if n_left == 0 {
            return removed(above, &[list]);
        }
        if list.attribute("count").is_some() {
            edits.push(list.changed("count", Some(&n_left.to_string())));
        }
    }
    edits
}
