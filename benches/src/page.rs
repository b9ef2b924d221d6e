//! The generated parts of a Markdown page.

use anyhow::{Result, bail};
use comfy_table::{CellAlignment, Table, presets};

/// A table of a name and then figures in each row.
pub fn table(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.to_string()
}

/// A time with at least three significant digits.
pub fn figure(time: f64) -> String {
    format!("{time:.*}", (2.0 - time.log10().floor()).clamp(0.0, 2.0) as usize)
}

/// A time, and how many times longer `baseline` is.
pub fn with_ratio(time: f64, baseline: f64) -> String {
    format!("{} ({:.2}x)", figure(time), baseline / time)
}

/// Adds a time to each line, and to all but the first their ratio to it.
pub fn add_column_against_first(lines: &mut [Vec<String>], times: &[f64]) {
    lines[0].push(figure(times[0]));
    lines.iter_mut().zip(times).skip(1).for_each(|(line, &time)| line.push(with_ratio(time, times[0])));
}

/// The header of a table with a column for each size.
pub fn by_size(first: &str, sizes: &[usize]) -> Vec<String> {
    [first.into()].into_iter().chain(sizes.iter().map(|bits| format!("{bits} bits"))).collect()
}

/// The name and version of a crate that this program is built with.
pub fn crate_name(name: &str) -> String {
    let lock = include_str!("../Cargo.lock").split_once(&format!("name = \"{name}\"\nversion = \""));
    format!("{name} {}", lock.and_then(|(_, rest)| rest.split('"').next()).unwrap_or_default())
}

/// Puts `text` between `<!-- begin NAME -->` and `<!-- end NAME -->`. A new region gets the heading,
/// and follows the last whose name has the same first word, or else ends the page.
pub fn rewrite(old: &str, name: &str, heading: &str, text: &str) -> Result<String> {
    let (begin, end) = (format!("<!-- begin {name} -->"), format!("<!-- end {name} -->"));
    let region = format!("{begin}\n{text}\n{end}");
    match (old.find(&begin), old.find(&end)) {
        (Some(start), Some(stop)) if start < stop => {
            Ok([&old[..start], &region, &old[stop + end.len()..]].concat())
        }
        (None, None) => {
            let sibling = old.rfind(&format!("<!-- end {} ", name.split(' ').next().unwrap_or(name)));
            let at = sibling.and_then(|at| Some(at + old[at..].find('\n')? + 1)).unwrap_or(old.len());
            Ok(format!("{}\n{heading}\n\n{region}\n{}", &old[..at], &old[at..]))
        }
        _ => bail!("the page must have {begin} and then {end}"),
    }
}

#[test]
fn only_the_named_region_changes() {
    let region = |name: &str, text: &str| format!("<!-- begin {name} -->\n{text}\n<!-- end {name} -->\n");
    let (one, rest) = (region("ratios one", "1"), region("nginx one", "n"));
    let page = rewrite(&format!("{one}{rest}"), "ratios two", "# two", "old").unwrap();
    let page = rewrite(&page, "ratios two", "# two", "new").unwrap();
    assert_eq!(page, format!("{one}\n# two\n\n{}{rest}", region("ratios two", "new")));
    assert!(rewrite("<!-- begin a -->", "a", "", "").is_err());
}
