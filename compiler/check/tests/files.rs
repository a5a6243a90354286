//! The meaning that checking gives to each program in `files`: its errors, or else its ops.

use resid_file_tests::{check_files, error_lines, outline};
use resid_graph::Op;

#[test]
fn each_file_is_checked_as_its_comments_say() {
    check_files("tests/files", |case| {
        let (graph, errors) = case.checked();
        if !errors.is_empty() {
            return error_lines(&graph, &errors);
        }
        let mut text = String::new();
        for &function in &graph.program.functions {
            text += &outline(&graph, function);
            let nodes = graph.descendants(function);
            let closures = nodes.filter(|&node| graph.op(node) == Op::MakeClosure);
            let codes = closures.filter_map(|closure| graph.def(closure));
            text.extend(codes.map(|code| outline(&graph, code)));
        }
        text
    });
}
