//! Cuts a byte stream into the protocol's frames: a header, an empty line, then the body.
//!
//! Invariant: damage spoils one frame. Reading picks up again at the next `Content-Length`.

use std::io::{self, BufRead, Read, Write};

const LENGTH_FIELD: &str = "content-length:";
const LARGEST_FRAME: u64 = 16 << 20;

/// Why a frame was dropped.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadFrame {
    #[error("a message's header has no Content-Length")]
    NoLength,
    #[error("a message's Content-Length must be a number of bytes up to {LARGEST_FRAME}")]
    BadLength,
}

/// The body of the next frame, or `None` once the stream has ended or failed.
pub fn read(input: &mut impl BufRead) -> Option<Result<Vec<u8>, BadFrame>> {
    let length = match read_header(input)? {
        Ok(length) => length,
        Err(fault) => return Some(Err(fault)),
    };
    let mut body = vec![0; length as usize];
    input.read_exact(&mut body).ok()?;
    Some(Ok(body))
}

/// Writes one frame, and flushes it.
pub fn write(output: &mut impl Write, body: &str) -> io::Result<()> {
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    output.write_all(frame.as_bytes())?;
    output.flush()
}

fn read_header(input: &mut impl BufRead) -> Option<Result<u64, BadFrame>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        if input
            .take(LARGEST_FRAME)
            .read_until(b'\n', &mut line)
            .ok()?
            == 0
        {
            return None;
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // The rest of a dropped frame may stand before the field, on the same line.
        if let Some((_, value)) = line.rsplit_once(LENGTH_FIELD) {
            let bytes = value
                .trim()
                .parse()
                .ok()
                .filter(|&bytes| bytes <= LARGEST_FRAME);
            length = Some(bytes.ok_or(BadFrame::BadLength));
        } else if !line.trim().is_empty() {
            length.get_or_insert(Err(BadFrame::NoLength));
        } else if length.is_some() {
            return length;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(mut stream: &[u8]) -> Vec<Result<String, BadFrame>> {
        let bodies = std::iter::from_fn(|| read(&mut stream));
        bodies
            .map(|body| Ok(String::from_utf8(body?).unwrap()))
            .collect()
    }

    #[test]
    fn length_counts_bytes() {
        let mut stream = Vec::new();
        write(&mut stream, "é🦀").unwrap();
        assert!(stream.starts_with(b"Content-Length: 6\r\n\r\n"));
        assert_eq!(frames(&stream), [Ok("é🦀".into())]);
    }

    #[test]
    fn other_fields_and_spare_line_ends_are_skipped() {
        let stream = b"\r\nA: b\r\ncontent-length:2\r\nC: d\r\n\r\n{}\r\n\r\n";
        assert_eq!(frames(stream), [Ok("{}".into())]);
    }

    #[test]
    fn reading_goes_on_after_a_bad_header() {
        let stream = b"Size: 2\r\n\r\n{}Content-Length: -1\r\n\r\n{}Content-Length: 1\r\n\r\n7";
        let expected = [
            Err(BadFrame::NoLength),
            Err(BadFrame::BadLength),
            Ok("7".into()),
        ];
        assert_eq!(frames(stream), expected);
    }

    #[test]
    fn a_frame_that_is_cut_short_ends_the_stream() {
        assert_eq!(frames(b"Content-Length: 9\r\n\r\n{}"), []);
    }
}
