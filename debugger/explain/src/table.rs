//! Lines up rows of text in columns.

use crate::describe::clipped;

/// A longer cell does not widen its column: the rest of its own row follows it unaligned.
const WIDEST_COLUMN: usize = 44;

/// Source text, cut to fit a column.
pub(crate) fn cell(text: &str) -> String {
    clipped(text, WIDEST_COLUMN - "...".len())
}

/// Appends a line for each row. Numbers in the first column are aligned on the right.
pub(crate) fn push_rows<const N: usize>(output: &mut String, indent: &str, rows: &[[String; N]]) {
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        let fitting = widths.filter(|&width| width <= WIDEST_COLUMN);
        fitting.max().unwrap_or(0)
    });
    let are_numbers = rows.iter().all(|row| row[0].parse::<i128>().is_ok());
    for row in rows {
        let mut line = indent.to_owned();
        let mut is_pushed = false;
        for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
            is_pushed |= cell.chars().count() > width;
            line += &if is_pushed {
                format!("{cell}  ")
            } else if column == 0 && are_numbers {
                format!("{cell:>width$}  ")
            } else {
                format!("{cell:width$}  ")
            };
        }
        output.push_str(line.trim_end());
        output.push('\n');
    }
}
