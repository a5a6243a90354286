//! Between the editor's addresses and paths.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use resid_load::{library, real_path};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_');
/// Stands for the folder of texts that have no file.
const UNSAVED: &str = "/<unsaved>";

/// The path by which analyses know the document: one for all links to a file.
pub(crate) fn path_of(uri: &Uri) -> PathBuf {
    if uri.scheme().is_none_or(|scheme| scheme.as_str() != "file") {
        return Path::new(UNSAVED).join(uri.as_str().replace('/', "%2F"));
    }
    let bytes = Vec::from_iter(percent_decode_str(uri.path().as_str()));
    let path = Path::new(OsStr::from_bytes(&bytes));
    library::original_of(path).unwrap_or_else(|| real_path(path))
}

/// The address of a file that is not open; of a module of the library, that of a copy.
pub(crate) fn uri_of(path: &Path) -> Option<Uri> {
    let file = match path.is_absolute() {
        true => path.to_owned(),
        false => library::copy_on_disk(path).ok()?,
    };
    let escaped = percent_encode(file.as_os_str().as_bytes(), ESCAPED);
    format!("file://{escaped}").parse().ok()
}
