//! The pieces that random programs are made of.
//!
//! In a template `$Int` is an expression of that type, `$T` one of the template's own type, `$Any`
//! one of any printable type, `$Result` one that the function may return, and `$Block` a block.
//! `#Int` names a new variable, which comes into scope at `` `in `` and leaves it at `` `out ``;
//! `$Last` is the newest variable.

type Pieces = &'static [&'static str];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Language {
    /// Few types, so that ranges, lengths and conditions meet often.
    Integers,
    Core,
    Extended,
}

struct Type {
    name: &'static str,
    /// The smallest language that has it.
    language: Language,
    literals: Pieces,
    expressions: &'static [Pieces],
}

const PRELUDE: &str = "\
type I8 = Int(8); type U8 = UInt(8); type U32 = UInt(32); type I128 = Int(128); type F32 = Float(32);
type Ints = List(Int); type Strs = List(Str); type Boxes = List(Box); type Maybe = Option(Int);
type Tally = Map(Str, Int); type Groups = Map(Int, Ints); type Keys = Set(Int); type Outcome = Result(Ints, Str);
type Step = Int closure(Int);
type Box = { Int size; Str label; Ints items; };
type Tree = Leaf | Twig(Str) | Fork(Tree, Int, Tree);
Ints no_ints() { return []; }
Maybe nothing() { return None; }
Outcome good(Ints items) { return Ok(items); }
Outcome bad(Str why) { return Err(why); }
Step step(Step given) { return given; }
Int noisy(Int n) { println(f\"noisy {n}\"); return n; }
Int descending(Int a, Int b) { return compare(b, a); }
Maybe sum_of(Maybe a, Maybe b) { return Some(a? + b?); }
Int weigh(Tree tree) { return match tree { Leaf => 0, Twig(text) => text.len(), Fork(a, n, b) => weigh(a) ^ n ^ weigh(b) }; }
Str dots(Int count, Str out) { if (count <= 0) { return out; } return dots(count - 1, out + \".\"); }
Int walk(Ints code, Int at, Int sum) {
    if (at >= code.len()) { return sum; }
    return walk(code, (sum & 1) == 0 ? at + 1 : at + 2, sum ^ code[at]);
}
";

const EXTENDED_PRELUDE: &str = "\
type U256 = UInt(256); type I512 = Int(512); type F16 = Float(16); type F128 = Float(128); type Money = Dec(12);
type Code = Str(4); type Triple = List(Int, 3); type Digit = Int[value >= 0 && value < 10];
Triple triple(Int a, Int b) { return [a, b]; }
Int digit(Int n) { Digit checked = n; return checked; }
T second(T a, T b) { return b; }
@needs(Ord(T)) T larger(T a, T b) { return a < b ? b : a; }
Str box_text(Box box) { return f\"<{box.label} {box.size}>\"; }
Show(Box) = box_text;
";

const ANY: Pieces = &[
    "$Bool ? $T : $T",
    "if ($Bool) { Int #Int = $Int; `in\n $T } `out else { $T }",
    "match ($Maybe) {\n Some(#Int) => `in $T, `out\n None => $T }",
];
const INTEGER: Pieces = &[
    "$T + $T",
    "$T - $T",
    "$T * $T",
    "$T / $T",
    "$T % $T",
    "$T & $T",
    "$T | $T",
    "$T ^ $T",
    "$T >> $Int",
    "$T << 3",
    "$T & 15",
    "$T % 7",
    "$T >> 2",
    "$T / 3",
    "$T + 1",
    "~$T",
    "-$T",
    "abs($T)",
    "min($T, $T)",
    "max($T, $T)",
    "clamp($T, $T, $T)",
];
const SIGNED: Pieces = &[
    "wrapping_add($T, $T)",
    "wrapping_mul($T, $T)",
    "saturating_sub($T, $T)",
    "saturating_mul($T, $T)",
];
const UNSIGNED: Pieces = &[
    "wrapping_usub($T, $T)",
    "wrapping_umul($T, $T)",
    "saturating_uadd($T, $T)",
];
const FRACTION: Pieces = &["$T + $T", "$T - $T", "$T * $T", "$T / $T", "-$T"];
const LIST: Pieces = &[
    "$T.concat($T)",
    "$T[($Int & 3)..]",
    "$T[..$Int]",
    "$T.reverse()",
];

const TYPES: &[Type] = &[
    Type {
        name: "Int",
        language: Language::Integers,
        literals: &[
            "0",
            "1",
            "2",
            "3",
            "5",
            "8",
            "64",
            "255",
            "1000",
            "(-1)",
            "(-7)",
            "9223372036854775807",
            "(-9223372036854775807 - 1)",
        ],
        expressions: &[
            INTEGER,
            SIGNED,
            &[
                "i64($I8)",
                "i64($U8)",
                "$Ints.len()",
                "$Ints[$Int & 1]",
                "$Maybe else { $Int }",
                "rt ($Int)",
                "walk($Ints, 0, $Int)",
                "noisy($Int)",
                "if (true) { Int #Int = $Int; `in $Last != 0 ? 1000 / $Last : 0 } else { 0 }",
                "if (true) { Int #Int = $Int; `in $Last > 0 && $Last <= 3 ? [4, 5, 6][$Last] : $Last - 1 } else { 0 }",
            ],
        ],
    },
    Type {
        name: "Int",
        language: Language::Core,
        literals: &[],
        expressions: &[&[
            "i64($U32)",
            "wrapping_i64($I128)",
            "i64($Float)",
            "$Str.len()",
            "str_char_at($Str, $Int)",
            "$Box.size",
            "$Step($Int)",
            "weigh($Tree)",
            "$Tally[$Str] else { $Int }",
            "$Keys.len()",
            "str_parse_int($Str)",
            "str_index_of($Str, $Str, $Int)",
            "$Ints.sum()",
        ]],
    },
    Type {
        name: "Int",
        language: Language::Extended,
        literals: &[],
        expressions: &[&[
            "digit($Int & 15)",
            "larger($Int, $Int)",
            "wrapping_i64($U256)",
            "i64($F128)",
            "$Triple[$Int & 3]",
        ]],
    },
    Type {
        name: "I8",
        language: Language::Integers,
        literals: &["i8(0)", "i8(1)", "i8(3)", "i8(-1)", "i8(127)", "i8(-128)"],
        expressions: &[
            INTEGER,
            SIGNED,
            &["wrapping_i8($Int)", "i8($Int % 200)", "i8($U8)"],
        ],
    },
    Type {
        name: "U8",
        language: Language::Integers,
        literals: &["u8(0)", "u8(1)", "u8(7)", "u8(16)", "u8(255)"],
        expressions: &[
            INTEGER,
            UNSIGNED,
            &["wrapping_u8($Int)", "u8($Int & 255)", "u8($Int & 511)"],
        ],
    },
    Type {
        name: "Bool",
        language: Language::Integers,
        literals: &["true", "false"],
        expressions: &[&[
            "$Int < $Int",
            "$Int <= $Int",
            "$Int == $Int",
            "$Int != $Int",
            "$Int >= $Int",
            "$U8 > $U8",
            "$I8 < ($Int)",
            "$Bool && $Bool",
            "$Bool || $Bool",
            "!$Bool",
            "$Ints.len() > $Int",
        ]],
    },
    Type {
        name: "Bool",
        language: Language::Core,
        literals: &[],
        expressions: &[&[
            "$Str < $Str",
            "$Str == $Str",
            "$Float <= $Float",
            "$I128 > $I128",
            "$Keys.contains($Int)",
            "$Ints.contains($Int)",
        ]],
    },
    Type {
        name: "Ints",
        language: Language::Integers,
        literals: &["no_ints()", "[4, 9]", "[3, 1, 2, 0]", "[1, 1, 5, -2, 8]"],
        expressions: &[
            LIST,
            &[
                "[$Int, $Int]",
                "$Ints.concat([$Int])",
                "$Ints.with($Int & 1, $Int)",
                "$Ints.grow($Int & 3, $Int)",
                "$Ints.fill(0, $Int & 3, $Int)",
                "sort($Ints)",
                "sort($Ints, using = descending)",
            ],
        ],
    },
    Type {
        name: "Ints",
        language: Language::Core,
        literals: &[],
        expressions: &[&[
            "$Box.items",
            "$Tally.values()",
            "$Keys.to_list()",
            "$Groups[$Int] else { $Ints }",
            "$Outcome else { $Ints }",
        ]],
    },
    Type {
        name: "Maybe",
        language: Language::Integers,
        literals: &["nothing()", "Some(4)"],
        expressions: &[&["Some($Int)", "sum_of($Maybe, $Maybe)"]],
    },
    Type {
        name: "U32",
        language: Language::Core,
        literals: &["u32(0)", "u32(10)", "u32(4294967295)"],
        expressions: &[INTEGER, UNSIGNED, &["wrapping_u32($Int)", "$U32 + $U8"]],
    },
    Type {
        name: "I128",
        language: Language::Core,
        literals: &[
            "i128(0)",
            "i128(-3)",
            "i128(99999999999999999999)",
            "i128(170141183460469231731687303715884105727)",
        ],
        expressions: &[
            INTEGER,
            SIGNED,
            &["i128($Int)", "$I128 * $Int", "i128($Float)"],
        ],
    },
    Type {
        name: "Float",
        language: Language::Core,
        literals: &["0.0", "0.1", "1.5", "(-2.25)", "1000000.0"],
        expressions: &[
            FRACTION,
            &[
                "f64($Int)",
                "f64($F32)",
                "f64($I128)",
                "sqrt($Float)",
                "abs($Float)",
                "$Float % $Float",
                "$Float * $Int",
            ],
        ],
    },
    Type {
        name: "F32",
        language: Language::Core,
        literals: &["f32(0.1)", "f32(3)"],
        expressions: &[FRACTION, &["f32($Float)", "f32($Int)"]],
    },
    Type {
        name: "Str",
        language: Language::Core,
        literals: &["\"\"", "\"a\"", "\"42\"", "\"b a\"", "\"né €\""],
        expressions: &[&[
            "$Str + $Str",
            "$Str + \",\" + \" \"",
            "f\"{$Any}\"",
            "f\"{$Int:hex, 6}|{$Any:center, 9}\"",
            "f\"{$Float:.2, group}\"",
            "str_slice($Str, $Int, $Int)",
            "str_to_upper($Str)",
            "str_reverse($Str)",
            "str_join($Strs, $Str)",
            "str_replace($Str, \"a\", \"xy\")",
            "$Box.label",
            "dots($Int & 3, $Str)",
            "$Strs[0]",
            "StrBuf().push($Str).push_char($Int & 255).finish()",
            "match ($Tree) { Twig(#Str) => `in $Str, `out Fork(#Tree, #Int, _) => `in $Str, `out _ => $Str }",
            "match ($Outcome) { Ok(#Ints) => `in $Str, `out Err(#Str) => `in $Str }",
        ]],
    },
    Type {
        name: "Strs",
        language: Language::Core,
        literals: &["[\"x\"]", "[\"b\", \"a\", \"c\"]"],
        expressions: &[
            LIST,
            &[
                "$Strs.concat([$Str])",
                "$Strs.with(0, $Str)",
                "str_split($Str, \" \")",
                "$Tally.keys()",
                "sort($Strs)",
            ],
        ],
    },
    Type {
        name: "Box",
        language: Language::Core,
        literals: &["Box {.size = 2, .label = \"lid\", .items = [6, 7]}"],
        expressions: &[&[
            "Box {.label = $Str, .items = $Ints, .size = $Int}",
            "$Boxes[0]",
        ]],
    },
    Type {
        name: "Boxes",
        language: Language::Core,
        literals: &["[Box {.size = 1, .label = \"tin\", .items = []}]"],
        expressions: &[
            LIST,
            &[
                "[$Box, $Box]",
                "$Boxes.concat([$Box])",
                "$Boxes.with(0, $Box)",
            ],
        ],
    },
    Type {
        name: "Tree",
        language: Language::Core,
        literals: &["Leaf", "Fork(Twig(\"t\"), 3, Leaf)"],
        expressions: &[&["Twig($Str)", "Fork($Tree, $Int, $Tree)"]],
    },
    Type {
        name: "Tally",
        language: Language::Core,
        literals: &["({\"a\": 1, \"42\": 2})"],
        expressions: &[&[
            "{$Str: $Int, $Str: $Int}",
            "$Tally.insert($Str, $Int)",
            "$Tally.remove($Str)",
        ]],
    },
    Type {
        name: "Groups",
        language: Language::Core,
        literals: &["({1: [1], 2: [2, 2]})"],
        expressions: &[&[
            "$Groups.insert($Int, $Ints)",
            "$Groups.remove($Int)",
            "if (true) { Groups #Groups = $Groups; `in $Last.insert(1, ($Last[1] else { [0] }).concat([$Int])) } `out else { $T }",
        ]],
    },
    Type {
        name: "Keys",
        language: Language::Core,
        literals: &["({1, 2, 3})"],
        expressions: &[&[
            "{$Int, $Int}",
            "$Keys.insert($Int)",
            "$Keys.union($Keys)",
            "$Keys.difference($Keys)",
            "$Keys.intersection($Keys)",
        ]],
    },
    Type {
        name: "Outcome",
        language: Language::Core,
        literals: &["good([1])", "bad(\"late\")"],
        expressions: &[&["good($Ints)", "bad($Str)"]],
    },
    Type {
        name: "Step",
        language: Language::Core,
        literals: &["step(lambda(n) { n / 2 })"],
        expressions: &[&["step(lambda(#Int) { `in $Int })"]],
    },
    Type {
        name: "U256",
        language: Language::Extended,
        literals: &["u256(0)", "u256(9)", "(u256(1) << 200)"],
        expressions: &[INTEGER, UNSIGNED, &["u256($U32)", "u256($I512)"]],
    },
    Type {
        name: "I512",
        language: Language::Extended,
        literals: &["i512(-5)", "(i512(1) << 300)"],
        expressions: &[
            INTEGER,
            SIGNED,
            &["i512($Int)", "i512($U256)", "$I512 * $I128"],
        ],
    },
    Type {
        name: "F16",
        language: Language::Extended,
        literals: &["f16(0.1)", "f16(300)"],
        expressions: &[FRACTION, &["f16($Float)", "f16($Int)"]],
    },
    Type {
        name: "F128",
        language: Language::Extended,
        literals: &["f128(0.1)", "f128(7)"],
        expressions: &[
            FRACTION,
            &[
                "f128($Float)",
                "f128($I512)",
                "f128($F16)",
                "larger($F128, $F128)",
            ],
        ],
    },
    Type {
        name: "Money",
        language: Language::Extended,
        literals: &["d12(0m)", "d12(0.085m)", "d12(1249.99m)"],
        expressions: &[
            FRACTION,
            &["d12($Int)", "d12($U256)", "second($Money, $Money)"],
        ],
    },
    Type {
        name: "Code",
        language: Language::Extended,
        literals: &["((Str(4))\"né\")"],
        expressions: &[&["(Str(4))$Str"]],
    },
    Type {
        name: "Triple",
        language: Language::Extended,
        literals: &["triple(1, 2)"],
        expressions: &[&[
            "triple($Int, $Int)",
            "$Triple.with($Int & 3, $Int)",
            "second($Triple, $Triple)",
        ]],
    },
];

const STATEMENTS: Pieces = &[
    "if ($Bool) $Block",
    "if ($Bool) $Block else $Block",
    "if ($Bool) { return $Result; }",
    "if (Some(#Int) = $Maybe) `in $Block `out else $Block",
    "for (Int #Int in 0..($Int & 3)) `in $Block",
    "for (Int #Int in $Ints[..3]) { `in if ($Bool) { continue; } if ($Bool) { break; } $Block }",
    "while ($Bool) { $Block break; }",
    "assert($Bool || $Bool, \"a guess\");",
    "println(f\"{$Any}\");",
];

const CORE_STATEMENTS: Pieces =
    &["{ Box #Box = $Box; `in println(f\"{$Last.items.concat([$Int])} {$Any}\"); }"];

/// The pieces of one language.
pub struct Templates {
    language: Language,
    pub prelude: String,
}

impl Templates {
    pub fn new(language: Language) -> Self {
        let extended = if language == Language::Extended {
            EXTENDED_PRELUDE
        } else {
            ""
        };
        Self {
            language,
            prelude: format!("{PRELUDE}{extended}"),
        }
    }

    fn rows(&self) -> impl Iterator<Item = &'static Type> {
        TYPES.iter().filter(|ty| ty.language <= self.language)
    }

    pub fn types(&self) -> Vec<&'static str> {
        self.rows()
            .filter(|ty| !ty.literals.is_empty())
            .map(|ty| ty.name)
            .collect()
    }

    pub fn printable_types(&self) -> Vec<&'static str> {
        self.types()
            .into_iter()
            .filter(|&ty| ty != "Step")
            .collect()
    }

    pub fn literals(&self, name: &str) -> Vec<&'static str> {
        self.rows()
            .filter(|ty| ty.name == name)
            .flat_map(|ty| ty.literals)
            .copied()
            .collect()
    }

    pub fn expressions(&self, name: &str) -> Vec<&'static str> {
        let own = self
            .rows()
            .filter(|ty| ty.name == name)
            .flat_map(|ty| ty.expressions);
        own.copied().flatten().chain(ANY).copied().collect()
    }

    pub fn statements(&self) -> Vec<&'static str> {
        let more = if self.language >= Language::Core {
            CORE_STATEMENTS
        } else {
            &[]
        };
        [STATEMENTS, more].concat()
    }
}
