//! Each construct gives the nodes that `Kind` promises.

use resid_graph::{Flags, Graph, Kind, Literal, NodeId};

/// A node as `kind:name(operands)`; names, types and literals as their text alone.
fn dump(graph: &Graph, node: NodeId) -> String {
    let (kind, name) = (graph.kind(node), graph.name_text(node));
    let parts = graph.annotations(node).iter().chain(graph.operands(node));
    let parts: Vec<String> = parts.map(|&part| dump(graph, part)).collect();
    let head = match kind {
        Kind::Lit => graph.source_text(node).to_owned(),
        Kind::Ref | Kind::Name | Kind::Bin | Kind::Un | Kind::Ty => name.to_owned(),
        _ if name.is_empty() => kind.name().to_owned(),
        _ => format!("{}:{name}", kind.name()),
    };
    if parts.is_empty() {
        head
    } else {
        format!("{head}({})", parts.join(" "))
    }
}

fn parse(source: &str) -> (Graph, NodeId) {
    let mut graph = Graph::default();
    let file = graph.add_source("test.resid", source);
    let resid_syntax::Parsed { unit, errors } = resid_syntax::parse_file(&mut graph, file);
    assert!(errors.is_empty(), "{source}: {errors:?}");
    let reached: usize = graph
        .ids()
        .map(|node| graph.operands(node).len() + graph.annotations(node).len())
        .sum();
    assert_eq!(reached + 1, graph.len(), "{source} leaves unused nodes");
    (graph, unit)
}

fn dump_all(graph: &Graph, nodes: &[NodeId]) -> String {
    nodes
        .iter()
        .map(|&node| dump(graph, node))
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn check_file(source: &str, expected: &str) {
    let (graph, unit) = parse(source);
    assert_eq!(dump_all(&graph, graph.operands(unit)), expected);
}

#[track_caller]
fn check_body(source: &str, expected: &str) {
    let (graph, unit) = parse(&format!("Void f() {{ {source} }}"));
    let body = graph.operands(graph.operands(unit)[0])[1];
    assert_eq!(dump_all(&graph, graph.operands(body)), expected);
}

#[track_caller]
fn check(source: &str, expected: &str) {
    check_body(&format!("return {source};"), &format!("ret({expected})"));
}

fn literal(source: &str) -> Literal {
    let mut graph = Graph::default();
    let file = graph.add_source("", source);
    let node = resid_syntax::parse_expression(&mut graph, file).unwrap();
    let node = graph.operands(node).first().copied().unwrap_or(node);
    graph.literal(node).unwrap().clone()
}

#[test]
fn precedence() {
    check("n & 1 == 0", "&(n ==(1 0))");
    check("a || b && c | d ^ e", "||(a &&(b |(c ^(d e))))");
    check("1 - 2 - 3 << 4 < 5", "<(<<(-(-(1 2) 3) 4) 5)");
    check("(Int)row[i] % 4", "%(cast(Int index(row i)) 4)");
    check("1..n - 1", "..(1 -(n 1))");
    check(
        "2 * t[k] else { 0 } + 1",
        "+(*(2 orelse(index(t k) bexpr(0))) 1)",
    );
    check("rt a + b", "+(rt(a) b)");
    check("a ? b : c ? d : e", "tern(a b tern(c d e))");
}

#[test]
fn calls_and_members() {
    check("f(1, k = 2,)", "call:f(1 named:k(2))");
    check("p.row.with(2).in", "field:in(mcall:with(field:row(p) 2))");
    check("steps[2](7)(8)", "callv(callv(index(steps 2) 7) 8)");
    check(
        "geo . Mk(geo.Origin, M.area())",
        "call:geo.Mk(geo.Origin mcall:area(M))",
    );
    check(
        "sort(xs, using = Reverse(Reverse(Ord(Int))))",
        "call:sort(xs using(call:Reverse(call:Reverse(Ord(Int)))))",
    );
    check("sort(xs, using = by)", "call:sort(xs using(by))");
}

#[test]
fn slices() {
    check("xs[1..2]", "slice:..(xs 1 2)");
    check("xs[a..=b]", "slice:..=(xs a b)");
    check("xs[1..]", "slice:..(xs 1 omitted)");
    check("xs[..b]", "slice:..(xs omitted b)");
    check("xs[..]", "slice:..(xs omitted omitted)");
    check("xs[c ? 1 : 2]", "index(xs tern(c 1 2))");
}

#[test]
fn casts_and_brackets() {
    check("(Int(8))-128", "cast(Int(8) -(128))");
    check("(Float)(Int)(x)", "cast(Float cast(Int paren(x)))");
    check("(Grams)x", "cast(Grams x)");
    check("(Leaf)", "paren(Leaf)");
    check("f(N) - (N)", "-(call:f(N) paren(N))");
    check(
        "(Some(n) else { 0 })",
        "paren(orelse(call:Some(n) bexpr(0)))",
    );
    check_body("if (A) x;", "if(A estmt(x))");
}

#[test]
fn question_marks() {
    check("f(x?, y?)?", "try(call:f(try(x) try(y)))");
    check("x? - 1", "-(try(x) 1)");
    check("x ? -1 : 1", "tern(x -(1) 1)");
    check("c ? x? - 1 : 2", "tern(c -(try(x) 1) 2)");
    check("x? + 1 > 0 ? a : b", "tern(>(+(try(x) 1) 0) a b)");
    check("{x?: c ? 1 : 2}", "map(entry(try(x) tern(c 1 2)))");
}

#[test]
fn braces() {
    check("[{}, {a}, {a: b}]", "list(emptyb set(a) map(entry(a b)))");
    check(
        "Pos {.row = 1, col = 2}",
        "struct:Pos(finit:row(1) finit:col(2))",
    );
    check(
        "if (a) { Int b = 1; b; } else if (c) { {d} }",
        "ifx(a bexpr(bind:b(Int 1) b) ifx(c bexpr(set(d))))",
    );
    check(
        "if (a) { b } else { c } else { d }",
        "orelse(ifx(a bexpr(b) bexpr(c)) bexpr(d))",
    );
    check(
        "match m.get(k) { Some(_) => { n }, _ => Dry, }",
        "match(mcall:get(m k) arm(pat:Some(_) set(n)) arm(pat:_ Dry))",
    );
    check("lambda(a, b) { a }", "lambda(lparam:a lparam:b bexpr(a))");
    check(
        "spawn (args) { return 1; } else { 0 }",
        "orelse(spawn(caps(cap:args) block(ret(1))) bexpr(0))",
    );
}

#[test]
fn format_strings() {
    check(
        r#"f"a{{{x}}}{y: fill '}', 4}""#,
        "fstr(a{{ fpart(x) }} fpart: fill '}', 4(y))",
    );
    check(
        r#"f"{c ? "a" : f"{b}":5}{x?:5}""#,
        r#"fstr(fpart:5(tern(c "a" fstr(fpart(b)))) fpart:5(try(x)))"#,
    );
    check(
        r#"f"{Tone {.loud = true}}""#,
        "fstr(fpart(struct:Tone(finit:loud(true))))",
    );
}

#[test]
fn statements() {
    check_body(
        "Box(Int) b = Box(Leaf); Box(Leaf);",
        "bind:b(Box(Int) call:Box(Leaf)) estmt(call:Box(Leaf))",
    );
    check_body(
        "Int closure(Int) closure() f = g;",
        "bind:f(closure(closure(Int Int)) g)",
    );
    check_body(
        "Int[value != 0] n = m; _ = n;",
        "rbind:n(Int !=(value 0) m) discard(n)",
    );
    check_body(
        "Pos { row, col } = p; Some(v) = e;",
        "destr:Pos(row col p) letpat(pat:Some(v) e)",
    );
    check_body("if (a) if (b) c; else d;", "if(a if(b estmt(c) estmt(d)))");
    check_body(
        "if (Ok(v) = e) { } else if (b) { } else { } { }",
        "if(letpat(pat:Ok(v) e) block if(b block block)) block",
    );
    check_body(
        "for (UInt(8) b in 0..=9) while (c) break;",
        "for(lparam:b(UInt(8)) ..=(0 9) while(c brk))",
    );
    check_body(
        "with (File a = x, File b = y) { return; }",
        "with(bind:a(File x) bind:b(File y) block(ret))",
    );
}

#[test]
fn positional_keywords_are_names_elsewhere() {
    for word in [
        "as", "pub", "test", "behavior", "sandbox", "closure", "where", "using", "rt", "type",
        "lambda",
    ] {
        check_file(
            &format!("Int f(Int {word}) {{ Int {word} = {word} -4; return g({word}, p.{word}); }}"),
            &format!(
                "fn:f(Int param:{word}(Int) block(bind:{word}(Int -({word} 4)) ret(call:g({word} field:{word}(p)))))"
            ),
        );
    }
    check_file(
        "List(Int) test(Int rt) { }",
        "fn:test(List(Int) param:rt(Int) block)",
    );
}

#[test]
fn declarations() {
    check_file(
        r#"import "a" (f, Pos); import "b" as B @requires(args);"#,
        "import:a(f Pos) import:b(alias:B annotation:requires(caps(cap:args)))",
    );
    check_file(
        "type Slot(K) = { K key; }; type Pos = { row: Int };",
        "struct_t:Slot(K sfield:key(K)) struct_t:Pos(sfield:row(Int))",
    );
    check_file(
        "type Ink = Dry | Mix(Int, Int); type Gs = List(Int, 4);",
        "sum_t:Ink(variant:Dry variant:Mix(Int Int)) alias_t:Gs(List(Int 4))",
    );
    check_file(
        "type Aa = Int[value < 2]; type Bb = Int where value < 2;",
        "ctype_t:Aa(Int <(value 2)) ctype_t:Bb(Int <(value 2))",
    );
    check_file(
        "behavior Cost(T) { Int cost(T t); } Cost(Tile) = f; Ord(Tile) = { .compare = g };",
        "bdecl:Cost(T proto:cost(Int param:t(T))) behavior(Cost(Tile) f) behavior(Ord(Tile) finit:compare(g))",
    );
    check_file(
        "sandbox (filesystem(readonly)) { @fold pub Int f(Int n = 4) { } }",
        "sandbox(caps(cap:filesystem(readonly)) fn:f(annotation:fold Int param:n(Int 4) block))",
    );
    check_file(
        r#"@needs(Eq(T)) @reduce(steps = unbounded) T f() { } test "t" { }"#,
        "fn:f(annotation:needs(Eq(T)) annotation:reduce(named:steps(unbounded)) T block) test:t(block)",
    );
}

#[test]
fn literals() {
    assert_eq!(literal("0xFf"), Literal::Int(255u8.into()));
    assert_eq!(literal("0b101"), Literal::Int(5u8.into()));
    assert_eq!(literal("2."), Literal::Float("2.".into()));
    assert_eq!(literal("0.125m"), Literal::Dec("0.125".into()));
    assert_eq!(literal("'é'"), Literal::Char('é'));
    assert_eq!(literal(r"'\''"), Literal::Char('\''));
    assert_eq!(literal(r#""a\t\x41{""#), Literal::Str("a\tA{".into()));
    assert_eq!(literal(r#"r"a\"\n""#), Literal::Str(r#"a\"\n"#.into()));
    assert_eq!(literal(r#"b"\xff\0""#), Literal::Bytes(vec![255, 0]));
    assert_eq!(literal(r#"f"{{\"}}""#), Literal::Str("{\"}".into()));
}

#[test]
fn documentation_flags_and_spans() {
    let (graph, unit) = parse(
        "/// One.\n/// Two.\n@fold pub\nInt f() { @residual Int n = 1; }\n/** Three.\n * Four. */ type Aa = Int;",
    );
    let &[function, alias] = graph.operands(unit) else {
        panic!("two declarations")
    };
    assert_eq!(graph.docs(function), Some("One.\nTwo."));
    assert_eq!(graph.docs(alias), Some("Three.\nFour."));
    assert_eq!(graph.flags(function), Flags::PUBLIC);
    assert_eq!(graph.line(function), 4);
    let binding = graph.operands(graph.operands(function)[1])[0];
    assert_eq!(graph.flags(binding), Flags::RESIDUAL);
    assert_eq!(graph.source_text(binding), "@residual Int n = 1;");
}

#[test]
fn nesting_is_limited() {
    let shapes: [fn(usize) -> String; 5] = [
        |n| format!("return {}1{};", "(".repeat(n), ")".repeat(n)),
        |n| format!("return 1{};", " + 1".repeat(n)),
        |n| format!("return {}1;", "!".repeat(n)),
        |n| format!("{}{}", "if (c) { ".repeat(n), "}".repeat(n)),
        |n| format!("{}{{ }}", "if (c) { } else ".repeat(n)),
    ];
    for shape in shapes {
        parse(&format!("Int f() {{ {} }}", shape(10_000)));
        let mut graph = Graph::default();
        let file = graph.add_source("", &format!("Int f() {{ {} }}", shape(10_002)));
        let errors = resid_syntax::parse_file(&mut graph, file).errors;
        assert!(
            matches!(&errors[..], [error] if error.message.contains("10,000")),
            "{errors:?}"
        );
    }
}
