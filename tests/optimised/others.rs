//! Other people's tools on optimised code: gdb, lldb and addr2line.

use resid_test_support::{Host, assert_holds};

use crate::{at, dumped};

#[test]
fn both_debuggers_show_inlined_frames_and_explain_each() {
    let scratch = dumped();
    for host in Host::BOTH {
        let plugin = host.load_plugin();
        let open = host.pick("core-file core", "target create --core core app");
        let commands = [&plugin, open, "MARK", "bt", "MARK", "resid why-here"];
        let shown = host.sections(&scratch, &commands);
        let frames = [
            "share",
            "fee=19",
            &at("@share"),
            "bill",
            "rate=19",
            &at("@bill"),
        ];
        assert_holds(&shown[0], &frames);
        assert_holds(&shown[0], &["bill", "main", &at("@main")]);
        assert_holds(&shown[1], &["share", &at("@share"), "1900"]);

        let frame = shown[0].lines().find(|line| line.contains(&at("@bill")));
        let number = frame
            .unwrap()
            .split(['#', ':', ' '])
            .find(|it| it.parse::<u32>().is_ok());
        let select = format!("f {}", number.unwrap());
        let commands = [
            &plugin,
            open,
            &select,
            "MARK",
            "resid why-here",
            "MARK",
            "resid why rate",
        ];
        let shown = host.sections(&scratch, &commands);
        assert!(shown[0].starts_with(&at("@bill")), "{}", shown[0]);
        assert_holds(&shown[1], &["rate = 19"]);
    }
}

#[test]
fn addr2line_names_the_inlined_calls() {
    let line = "call=$(objdump -d app | grep -m1 'call.*resid_fail_division' | cut -d: -f1)
        addr2line -f -i -s -e app $call";
    let lines = [
        "share",
        &at("@share"),
        "bill",
        &at("@bill"),
        "main",
        &at("@main"),
    ];
    assert_eq!(
        crate::shares().shell(line).success(),
        lines.join("\n") + "\n"
    );
}
