//! The objects that programs link must define exactly what `abi` promises.

use object::{Object, ObjectSymbol};
use resid_runtime::abi::{self, Export, Part};
use std::collections::BTreeSet;

fn defined(part: Part) -> BTreeSet<String> {
    let files = resid_runtime::objects(&[part]).into_iter();
    let files: Vec<_> = files
        .map(|bytes| object::File::parse(bytes).unwrap())
        .collect();
    let symbols = files
        .iter()
        .flat_map(Object::symbols)
        .filter(ObjectSymbol::is_definition);
    let names = symbols.map(|symbol| symbol.name().unwrap().to_owned());
    names.filter(|name| name.starts_with("resid_")).collect()
}

#[test]
fn each_part_defines_its_own_exports_and_no_others() {
    let data = [
        abi::FREE_LISTS,
        abi::RESULTS,
        abi::FAULT,
        abi::CONTROL,
        abi::PROGRESS,
        abi::LEDGER,
        abi::IDENTITY,
        abi::COPIES,
    ];
    let hooks = [
        abi::ON_ABORT,
        abi::ON_LOG_END,
        abi::ON_EFFECT,
        abi::PROBE,
        abi::ERRAND,
    ];
    for part in [Part::Core, Part::Extended] {
        let exports = Export::ALL.iter().filter(|export| export.part() <= part);
        let promised = exports
            .map(|export| export.symbol())
            .chain(data)
            .chain(hooks);
        assert_eq!(defined(part), promised.map(str::to_owned).collect());
    }
}

#[test]
fn the_core_holds_no_big_numbers_soft_floats_regex_or_signatures() {
    for (part, expected) in [(Part::Core, false), (Part::Extended, true)] {
        let file = object::File::parse(resid_runtime::objects(&[part])[0]).unwrap();
        for library in ["num_bigint", "rustc_apfloat", "regex_syntax", "dalek"] {
            // A generic function of `core` has its first user's name at the end of its own.
            let is_from_library = |name: &str| name.contains(library) && !name.ends_with(library);
            let found = file
                .symbols()
                .any(|symbol| is_from_library(symbol.name().unwrap()));
            assert_eq!(found, expected, "{library} in {part:?}");
        }
    }
}
