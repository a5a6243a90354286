//! How values of every type show, from memory, from the graph and from the evaluator.

use resid_engine::{Children, Motion, Role, Style};

use crate::session::{Session, assignments, in_both_builds};

const TYPES: &str = "
type Pos = { Int row; Int col; };
type Ink = Dry | Grey(Int) | Mix(Str, Float);
type Tree = Leaf | Fork(Tree, Int, Tree);
type Wide = { Int a; Int b; Int c; Int d; Int e; Int f; Int g; Int h; Str i; };
type Slot(K, V) = { K key; V val; };
";

/// The program's own `println` is the oracle for how each of these shows.
const BINDINGS: &[(&str, &str)] = &[
    ("Bool", "true"),
    ("Int(8)", "-128"),
    ("UInt(16)", "65535"),
    ("Int(32)", "-7"),
    ("UInt", "18446744073709551615"),
    ("Int(128)", "-170141183460469231731687303715884105727"),
    ("UInt(256)", "340282366920938463463374607431768211456"),
    ("Int(512)", "-5"),
    ("Float", "0.1"),
    ("Float(16)", "0.5"),
    ("Float(32)", "0.1"),
    ("Float(128)", "0.1"),
    ("Dec(5)", "d5(\"-2.5\")"),
    ("Str", "\"héllo\""),
    ("Str(8)", "\"fixed\""),
    ("Bytes", "b\"ok\\xff\""),
    ("Bytes(3)", "b\"a\""),
    ("List(Int(8))", "[1, -2]"),
    ("List(Int, 3)", "[4]"),
    ("List(List(Str))", "[[\"a\"], []]"),
    (
        "Map(Str, Pos)",
        "{\"ink\": Pos {.row = 1, .col = 2}, \"wax\": Pos {.row = 3, .col = 4}}",
    ),
    ("Set(Int)", "{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}"),
    ("Map(Int, Bool)", "{}"),
    ("Option(Option(Int))", "Some(None)"),
    ("Result(Int, Str)", "Err(\"late\")"),
    ("List(Ink)", "[Dry, Grey(9), Mix(\"red\", 0.5)]"),
    ("Tree", "Fork(Leaf, 1, Fork(Leaf, 2, Leaf))"),
    (
        "Wide",
        "Wide {.a = 1, .b = 2, .c = 3, .d = 4, .e = 5, .f = 6, .g = 7, .h = 8, .i = \"nine\"}",
    ),
    ("Slot(Str, Float)", "Slot {.key = \"k\", .val = 1.5}"),
];

#[test]
fn every_type_shows_as_the_program_prints_it() {
    let (mut bindings, mut prints) = (String::new(), String::new());
    for (index, (ty, value)) in BINDINGS.iter().enumerate() {
        bindings += &format!("{ty} v{index} = {value};\n");
        prints += &format!("println(f\"v{index} = {{[v{index}]}}\");\n");
    }
    let source = format!(
        "{TYPES}
         Int pure() {{ {bindings} return 0; /* @pure */ }}
         Int main() {{ {bindings} {prints} _ = pure(); /* @main */\n return 0; }}"
    );
    in_both_builds(&source, |session| {
        session.run_to("@main");
        let printed = session.output();
        let printed = printed.lines().map(|line| line.replacen('[', "", 1));
        let printed: Vec<_> = printed
            .map(|line| line[..line.len() - 1].to_owned())
            .collect();
        assert_eq!(session.variables(0), printed);
        for line in &printed {
            let (name, text) = line.split_once(" = ").unwrap();
            assert_eq!(session.print(&format!("[{name}][0]")), text, "loaded whole");
        }
        session.go_to(Motion::Advance(0, session.spec("@pure")), "@pure");
        assert_eq!(session.variables(0), printed);
    });
}

#[test]
fn closures_show_their_line_and_captures_and_builders_their_contents() {
    let source = "
        Int main() {
            Int gap = rt 4;
            Str unit = \"cm\";
            Str closure(Int) label = lambda(n) { f\"{n + gap}{unit}\" }; // @lambda
            StrBuf text = StrBuf().push(f\"{gap}\").push(unit);
            ListBuf(Int) empty = ListBuf();
            ListBuf(Int) list = empty.push(gap).push(5);
            println(label(1)); // @stop
            println(text.finish());
            return list.finish().len();
        }";
    in_both_builds(source, |session| {
        session.run_to("@stop");
        let line = session.line("@lambda");
        let label = format!("label = <lambda at app.resid:{line}> {{ gap: 4, unit: \"cm\" }}");
        assert_eq!(
            session.variables(0)[2..],
            [&label, "text = \"4cm\"", "empty = []", "list = [4, 5]"]
        );
        assert_eq!(session.print("label(2)"), "\"6cm\"");
        session.go_to(Motion::Step, "@lambda");
        let roles = session
            .debugger
            .variables(0)
            .unwrap()
            .into_iter()
            .map(|it| it.role);
        assert!(roles.eq([Role::Capture, Role::Capture, Role::Argument]));
        assert_eq!(session.variables(0), ["gap = 4", "unit = \"cm\"", "n = 1"]);
    });
}

#[test]
fn only_what_is_bound_and_in_scope_is_shown() {
    let source = "
        Int main() {
            Int folded = 6 * 7; // @start
            if (rt true) {
                Int twin = rt 1;
                println(f\"{twin}\"); // @first
            }
            if (rt true) {
                Str twin = rt \"two\"; // @unbound
                println(twin); // @second
            }
            return 0;
        }";
    let mut session = Session::new(source);
    session.run_to("@start");
    assert!(session.variables(0).is_empty());
    session.go(Motion::Until(0, Some(session.spec("@first"))));
    assert_eq!(session.variables(0), ["folded = 42", "twin = 1"]);
    let constants = session
        .debugger
        .variables(0)
        .unwrap()
        .into_iter()
        .map(|it| it.is_constant);
    assert!(constants.eq([true, false]));
    session.go(Motion::Until(0, Some(session.spec("@unbound"))));
    assert!(session.refusal("twin").contains("twin"));
    session.go_to(Motion::Next, "@second");
    assert_eq!(session.print("twin"), "\"two\"");
}

#[test]
fn big_values_are_cut_short_and_read_in_parts() {
    let source = "
        Map(Int, Int) squares(Map(Int, Int) sofar, Int n) {
            return n == 0 ? sofar : squares(sofar.insert(n, n * n), n - 1);
        }
        Int main() {
            List(Int) numbers = [5].grow(rt 40000000, 7);
            Str text = str_repeat(\"é\", rt 1000000);
            Map(Int, Int) table = squares({}, rt 30000);
            return numbers.len() + text.len() + table.len(); // @stop
        }";
    let mut session = Session::new(source);
    session.run_to("@stop");
    let variables = session.debugger.variables(0).unwrap();
    for variable in &variables {
        assert!(variable.text.len() < 3 * Style::default().limit && variable.text.contains("..."));
    }
    let numbers = &variables[0];
    assert_eq!(numbers.children, Children::Indexed(40_000_001));
    let last = session
        .debugger
        .children(&numbers.datum, 39_999_999..usize::MAX);
    assert_eq!(assignments(&last), ["[39999999] = 7", "[40000000] = 7"]);
    // The list is too large to load, so these cannot have read it.
    assert!(session.refusal("numbers.reverse()").contains("too large"));
    assert_eq!(session.print("numbers[39999999] + numbers[0]"), "12");
    assert_eq!(session.print("numbers[..2]"), "[5, 7]");
    assert_eq!(
        session.print("[numbers.len(), text.len(), table.len()]"),
        "[40000001, 1000000, 30000]"
    );
    assert_eq!(session.print("table[12]"), "Some(144)");
}

#[test]
fn a_value_opens_into_its_parts_and_has_other_styles() {
    let mut session = Session::new(&format!(
        "{TYPES}
         Int main() {{
             Map(Str, Pos) places = {{\"home\": Pos {{.row = rt 255, .col = -1}}}};
             return 0; // @stop
         }}"
    ));
    session.run_to("@stop");
    let debugger = &mut session.debugger;
    let places = debugger.evaluate(0, "places").unwrap();
    let home = debugger.children(&places.datum, 0..9).remove(0);
    assert_eq!(
        (&*home.name, home.children),
        ("[\"home\"]", Children::Named(2))
    );
    assert_eq!(
        assignments(&debugger.children(&home.datum, 0..9)),
        ["row = 255", "col = -1"]
    );
    let hex = debugger.render(
        &home.datum,
        Style {
            radix: 16,
            ..Style::default()
        },
    );
    assert_eq!(hex, "Pos { row: 0xff, col: 0xffffffffffffffff }");
    assert_eq!(
        debugger.type_of(0, "Pos").unwrap(),
        "type Pos = { Int row; Int col; }"
    );
    assert_eq!(debugger.type_of(0, "places.keys()").unwrap(), "List(Str)");
}
