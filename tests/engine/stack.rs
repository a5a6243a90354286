//! Deep stacks, and stacks that pass through the runtime.

use std::process::Command;

use resid_engine::Motion;

use crate::aborts::abort_of;
use crate::session::{Session, in_both_builds};

#[test]
fn any_frame_of_a_deep_stack_is_reachable_in_any_order() {
    let source = "
        Int descend(Int level) {
            if (level == 20000) {
                return 0; // @bottom
            }
            return descend(level + 1) + 1;
        }
        Int main() { return descend(0) == 20000 ? 0 : 1; }";
    in_both_builds(source, |session| {
        session.run_to("@bottom");
        for index in [19_000, 3, 512, 511, 20_000, 1024] {
            assert_eq!(
                session.variables(index),
                [format!("level = {}", 20_000 - index)]
            );
        }
        assert_eq!(session.debugger.frame_count().unwrap(), 20_002);
        assert_eq!(session.debugger.frame(20_001).unwrap().function, "main");
        assert!(session.debugger.frame(20_002).is_err() && !session.debugger.is_stack_cut());
        session.go(Motion::Finish(10_000));
        assert_eq!(session.variables(0), ["level = 9999"]);
    });
}

#[test]
fn a_stack_overflow_is_an_abort_with_all_its_frames() {
    let mut session = Session::new(
        "Int descend(Int level) { return descend(level + 1) + 1; }
         Int main() { Int start = rt 0; return descend(start) + 1; }",
    );
    session.launch();
    // The stack is a quarter of the address space, and so small enough to fill quickly.
    let limited = Command::new("prlimit")
        .arg("--as=64000000")
        .arg(format!("--pid={}", session.pid()))
        .status();
    assert!(limited.unwrap().success());
    assert!(
        abort_of(session.go(Motion::Continue))
            .message
            .contains("stack")
    );
    assert_eq!(session.debugger.frame(0).unwrap().function, "descend");
    let count = session.debugger.frame_count().unwrap();
    assert_eq!(session.variables(1), [format!("level = {}", count - 3)]);
    assert_eq!(session.variables(count - 1), ["start = 0"]);
    assert_eq!(session.run_to_end().code(), 134);
}

#[test]
fn a_comparator_is_called_by_the_frame_that_sorts() {
    let source = "
        Int by_size(Int left, Int right) {
            return left - right; // @compare
        }
        Int main() {
            List(Int) sorted = sort([2, 1], using = by_size); // @sort
            return sorted[0]; // @after
        }";
    in_both_builds(source, |session| {
        session.run_to("@sort");
        session.go_to(Motion::Step, "@compare");
        assert_eq!(session.backtrace(), ["by_size", "main"]);
        session.go_to(Motion::Finish(0), "@sort");
        session.go_to(Motion::Next, "@after");
    });
}
