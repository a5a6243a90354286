//! What the commands print. Each snapshot is a transcript.

use resid_test_support::{Fixture, Runs, Scratch, marked_line};

use crate::{SHOP, assert_has, shell, steady, transcript, with_lines};

#[test]
fn the_main_job() {
    let shipping = Fixture::named("programs/first/shipping").source();
    let scratch = Scratch::default();
    let line = marked_line(&shipping, "Int discount =");
    scratch.write("shipping.resid", shipping);
    let tools = "residc shipping.resid -o shipping; resid-debug --args ./shipping 3 120 500";
    let commands = format!("break shipping.resid:{line}\nrun\nwhy-here\n");
    insta::assert_snapshot!(steady(&shell(&scratch, tools, &commands)));
}

#[test]
fn breakpoints() {
    let session = transcript(
        SHOP,
        "b @blank
        tb square
        break app.resid:@add if item.cents > 100
        logpoint @round round {at}, sum {sum}
        b @due
        dis 1
        ignore 5 1
        i b
        r
        c
        cond 3
        en 1
        i b
        clear @due
        d 1 3-4
        i b
        c",
    );
    insta::assert_snapshot!(session);
}

#[test]
fn locations_may_be_relative_and_log_holes_formatted() {
    let commands =
        "start\nrecord\ntb +2\nc\nb -2\nb *$pc\nlogpoint @due {fee:hex}|{fee > 1 ? 2 : 3}\nc";
    let session = transcript(SHOP, commands);
    let expected = [
        "Breakpoint 1, main() at app.resid:@given",
        "Breakpoint 2 at app.resid:@fee,",
        "Breakpoint 3 at ADDRESS, app.resid:@given,",
        "\n90|2\n",
    ];
    let given = marked_line(SHOP, "Int given").to_string();
    for line in expected {
        assert_has(&session, &with_lines(SHOP, &line.replace("@given", &given)));
    }
    assert!(!session.contains("error"), "{session}");
}

#[test]
fn stepping_and_frames() {
    let session = transcript(
        SHOP,
        "start
        s
        bt
        n
        up
        up
        down
        fin
        n 2
        advance @add
        bt full
        bt 1
        bt -1
        f 1
        info locals
        until @due
        n

        kill",
    );
    insta::assert_snapshot!(session);
}

#[test]
fn values() {
    let session = transcript(
        SHOP,
        "p square(9)
        display at * 10
        b @add
        run
        info args
        i lo
        p items[1].name
        p/x items[1].cents
        p/t 5
        ptype item
        whatis items
        display sum
        c
        undisplay 1
        up
        info display",
    );
    insta::assert_snapshot!(session);
}

#[test]
fn listing() {
    let session = transcript(
        SHOP,
        "list square

        list -
        list @fee,@fee
        b @due
        r
        l
        list
        info sources",
    );
    insta::assert_snapshot!(session);
}

#[test]
fn an_abort_shows_the_expression_and_its_operands() {
    let source = "Int pick(List(Int) xs, Int at) {\n    return 1 + xs[at + 1];\n}\n\
        Int main() {\n    return pick(rt [1, 2], rt 1) - 1;\n}\n";
    let session = transcript(source, "run\nbt\ncontinue");
    insta::assert_snapshot!(session);
}

#[test]
fn mistakes_are_explained_and_change_nothing() {
    let session = transcript(
        SHOP,
        "next
        bt
        brake 3
        de
        info nonsense
        break
        break squares
        break other.resid:3
        break 9000
        break @add if
        break @add if at
        delete 7
        ignore one
        b @add
        run 'open
        run < absent
        run
        finish now
        next -1
        frame 9
        p
        p/q 1
        p items[
        p nothing
        p items[5]
        x/4z $sp
        x 0
        p $xyz
        list 900
        watch 1 + 1
        set var sum = 3
        print sum",
    );
    insta::assert_snapshot!(session);
}

#[test]
fn a_deep_stack_is_cut_with_a_note_and_its_end_stays_in_reach() {
    let source = "Int down(Int n) {\n    if (n == 0) {\n        return 0; // @bottom\n    }\n    \
        return 1 + down(n - 1);\n}\nInt main() { return down(rt 5000) - 5000; }\n";
    let text = transcript(source, "b @bottom\nr\nbt\nbt -2\nup 99999");
    assert_has(
        &text,
        "#199 down(n = 199) at app.resid:5\n(more frames follow",
    );
    assert_has(
        &text,
        "bt -2\n#5000 down(n = 5000) at app.resid:5\n#5001 main()",
    );
    assert_has(&text, "up 99999\n#5001 main()");
}

#[test]
fn the_machine_agrees_with_the_source() {
    let build = Scratch::built(SHOP, &[]);
    let stop = with_lines(SHOP, "break @add");
    let answer = |command: &str| answer_at(&build, &stop, command);
    let pc = answer("p $pc").trim().replace("$pc = ", "");
    assert_has(&answer("info registers"), &format!("rip      {pc}"));
    assert_has(&answer("disassemble"), &format!("=> {pc}"));
    assert_has(
        &answer("x/2i $pc"),
        "return total(items, at + 1, sum + item.cents);",
    );
    assert!(answer("x/5xb $pc").ends_with("0x0f  0x1f  0x44  0x00  0x00\n"));
    assert!(answer("x/dg &item.cents").ends_with(":  1\n"));
    assert_has(
        &answer(&format!("break *{pc}")),
        &with_lines(SHOP, "app.resid:@add"),
    );
}

#[test]
fn a_value_keeps_to_its_line() {
    let source = "Int main() {\n    Str s = \"a\\n\" + \"b\\t\";\n    return 0; // @end\n}\n";
    let text = transcript(source, "b @end\nr\np s");
    assert_has(&text, r#"// "a\n" + "b\t" = "a\nb\t""#);
    assert_has(&text, r#"s = "a\nb\t""#);
}

#[test]
fn the_graph_answers_at_a_stop() {
    let build = Scratch::built(SHOP, &[]);
    let stop = with_lines(SHOP, "break @due");
    let answer = |command: &str| answer_at(&build, &stop, command);
    let why = |arguments: &[&str]| {
        build
            .tool("resid-why")
            .arg("app")
            .args(arguments)
            .run()
            .success()
    };
    let id = regex::Regex::new(r"#(\d+)").unwrap();
    let here = id.captures(&answer("why-here")).unwrap()[1].to_owned();
    assert_eq!(answer("node"), why(&["--node", &here]));
    assert_eq!(answer(&format!("node #{here}")), answer("node"));
    assert_eq!(
        answer("at"),
        why(&["--at", &with_lines(SHOP, "app.resid:@due")])
    );
    assert_eq!(answer("sym fee"), why(&["fee"]));
    assert_has(&answer("why fee"), "square(12)");
    assert_has(&answer("kids"), "[0] #");
    assert_has(&answer("pc"), &format!("#{here} "));
    assert_has(&answer("lowered main"), &format!("#{here} main [0x"));
    assert_has(&answer("check"), ", 0 without a node");
    assert_has(&answer("info"), "hash matches the binary");
}

#[test]
fn going_backwards() {
    let session = transcript(
        SHOP,
        "b @due
        run
        origin sum
        origin fee
        b @add
        c
        c
        history
        history 1
        origin at
        rn
        rc
        reverse-finish
        delete
        rc
        set history-limit lots
        continue
        set history-limit off
        run
        info history",
    );
    insta::assert_snapshot!(session);
}

#[test]
fn the_program_starts_where_and_how_it_is_told() {
    let source = r#"@requires(environment, filesystem) Int main() {
        println(environment.get("GREETING") + f" {filesystem.exists("mark")}");
        return 0;
    }"#;
    let build = Scratch::built(source, &[]);
    build.write("other place/mark", "");
    let settings = ["set env GREETING = \"a=b c\"", "set cwd other place", "run"];
    assert_has(&build.debug(&settings).success(), "a=b c true\n");
}

/// What one command prints at a breakpoint.
fn answer_at(build: &Scratch, stop: &str, command: &str) -> String {
    let all = build.debug(&[stop, "run", "echo ---", command]).success();
    all.split_once("---\n").unwrap().1.to_owned()
}

#[test]
fn source_text_cannot_control_the_terminal_or_flood_it() {
    let long = "x".repeat(100_000);
    let source = format!("Int main() {{\n    /* \u{1b}c {long} */ return rt 0; // {long}\n}}\n");
    let text = transcript(&source, "list\nstart");
    assert!(text.len() < 2000 && !text.contains('\u{1b}'), "{text}");
    assert_has(&text, "*/ return rt 0;");
}
