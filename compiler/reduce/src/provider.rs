//! Answers provider calls at compile time, under `--grant`.
//!
//! An answer must be the one that the program would get, so only plain files are read, and none at
//! all if the program itself could change them.

use resid_graph::{Builtin, Capabilities, Family, Graph, NodeId, Op, Value};
use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// A larger file is left for run time.
const FILE_BYTES: u64 = 16 << 20;

/// The family whose grant would let the compiler answer this call.
pub fn answerable_family(graph: &Graph, node: NodeId) -> Option<Family> {
    let Op::Builtin(verb) = graph.op(node) else {
        return None;
    };
    let family = verb.family().filter(|_| verb.is_grantable())?;
    let Value::Text(argument) = graph.value(*graph.inputs(node).first()?)? else {
        return None;
    };
    let path = Path::new(OsStr::from_bytes(argument.as_bytes()));
    (family == Family::Environment || !(is_special(path) || may_change_files(graph)))
        .then_some(family)
}

fn is_special(path: &Path) -> bool {
    path.starts_with("/dev") || path.starts_with("/proc")
}

fn may_change_files(graph: &Graph) -> bool {
    let writes = |verb: Builtin| {
        verb == Builtin::ProcessRun
            || verb
                .capabilities()
                .covers(Capabilities::readwrite(Family::Filesystem))
    };
    graph
        .program
        .entries
        .iter()
        .any(|&entry| graph.effects(entry).builtins().any(writes))
}

/// What the program would get for this call now, if it is safe to ask.
pub fn answer(verb: Builtin, argument: &Value) -> Option<Value> {
    let Value::Text(argument) = argument else {
        return None;
    };
    let argument = OsStr::from_bytes(argument.as_bytes());
    if verb.family() == Some(Family::Environment) {
        let found = std::env::vars_os().find(|(name, _)| name == argument);
        return Some(match verb {
            Builtin::EnvironmentHas => Value::Bool(found.is_some()),
            _ => Value::bytes(found.map(|(_, value)| value.into_vec()).unwrap_or_default()),
        });
    }
    let path = Path::new(argument);
    if !is_plain_or_absent(path) {
        return None;
    }
    let contents = || std::fs::read(path).ok();
    Some(match verb {
        Builtin::Exists => Value::Bool(path.exists()),
        Builtin::IsDir => Value::Bool(path.is_dir()),
        Builtin::ReadAll => Value::bytes(
            contents()
                .into_iter()
                .flatten()
                .take_while(|&byte| byte != 0)
                .collect::<Vec<_>>(),
        ),
        Builtin::ReadBytes | Builtin::ReadBytesU8 => byte_list(&contents().unwrap_or_default()),
        Builtin::FileSha256 => match contents() {
            Some(bytes) => byte_list(&resid_runtime::text::sha256(&bytes)),
            None => byte_list(&[]),
        },
        _ => {
            let entries = path.read_dir().into_iter().flatten().flatten();
            Value::list(entries.map(|entry| Value::bytes(entry.file_name().into_vec())))
        }
    })
}

fn is_plain_or_absent(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else {
        return true;
    };
    let is_plain = metadata.is_dir() || (metadata.is_file() && metadata.len() <= FILE_BYTES);
    is_plain && path.canonicalize().is_ok_and(|real| !is_special(&real))
}

fn byte_list(bytes: &[u8]) -> Value {
    Value::list(bytes.iter().map(|&byte| Value::Int(byte.into())))
}
