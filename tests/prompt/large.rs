//! A large program, whose graph is read in parts and whose DWARF has several units.

use std::fs;

use resid_test_support::{
    Host, Scratch, Terminal, assert_holds, fuzz_cases, fuzz_seed, marked_line,
};

const FUNCTIONS: usize = 700;
const GRAPH: &str = "app.resid-graph.cbor";

fn source() -> String {
    let function = |number: usize| {
        let next = match number + 1 {
            FUNCTIONS => "total".to_owned(),
            next => format!("step_{next}(total % 1000)"),
        };
        let terms = Vec::from_iter((0..8).map(|term| format!("(x + {term}) * rate")));
        format!(
            "Int step_{number}(Int x) {{
                Int rate = {number} % 7 + 2;
                Int total = {};
                return {next} + 1; // @{number};
            }}\n",
            terms.join(" + ")
        )
    };
    String::from_iter((0..FUNCTIONS).map(function)) + "Int main() { return step_0(rt 1) & 1; }\n"
}

fn line(number: usize) -> usize {
    marked_line(&source(), &format!("// @{number};"))
}

#[test]
fn what_is_read_in_parts_is_right_or_refused() {
    let build = Scratch::built(&source(), &[]);
    let bytes = fs::read(build.join(GRAPH)).unwrap();
    assert!(bytes.len() > 3 << 20, "it would be read whole");
    let at_line = format!("break {}", line(650));
    let commands = [
        "break step_3",
        &at_line,
        "run",
        "bt",
        "continue",
        "info locals",
        "why-here",
        "list",
    ];
    let intact = build.debug(&commands).success();
    assert_holds(&intact, &["step_650(x = ", "rate = 8", "// @650;"]);

    let (mut random, mut refusals) = (fastrand::Rng::with_seed(fuzz_seed()), 0);
    let shown = bytes.windows(8).position(|it| it == b"// @650;").unwrap();
    let others = (0..fuzz_cases(12)).map(|_| random.usize(..bytes.len()));
    for at in [shown, bytes.len() - 1].into_iter().chain(others) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1;
        build.write(GRAPH, damaged);
        let run = build.debug(&commands);
        assert!(intact.starts_with(&run.stdout), "at {at}: {}", run.stdout);
        if run.stdout != intact {
            assert_holds(&run.failure(1), &[GRAPH, "damaged", "help:"]);
            refusals += 1;
        }
    }
    assert!(refusals >= 2);
}

#[test]
fn a_file_that_is_overwritten_at_once_gives_no_other_answer() {
    let build = Scratch::built(&source(), &[]);
    let mut prompt = Terminal::start(&build, "resid-debug", |it| it.arg("app"));
    prompt.expect("(resid) ");
    build.write(GRAPH, vec![0; fs::read(build.join(GRAPH)).unwrap().len()]);
    prompt.press("list step_400\rquit\r");
    let status = prompt.status();
    assert_holds(
        &prompt.printed(),
        &[["// @400;", "overwritten"][status as usize]],
    );
}

#[test]
fn gdb_and_lldb_find_lines_and_variables_in_a_later_unit() {
    let build = Scratch::built(&source(), &[]);
    let ours = build
        .debug(&[&format!("break {}", line(650)), "run", "print total"])
        .success();
    let total = ours.rsplit_once("total = ").unwrap().1.trim();
    for host in [Host::Gdb, Host::Lldb] {
        let place = format!("b app.resid:{}", line(650));
        let printed = host.debug(&build, &[&place, "run", "p total", "p x", "up", "p rate"]);
        assert_holds(
            &printed,
            &["step_650", &format!(" {total}\n"), "step_649", " 7\n"],
        );
    }
}
