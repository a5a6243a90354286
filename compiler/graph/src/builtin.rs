//! The one table of builtins: their names, types, effects and capabilities.
//!
//! Invariant: a builtin with a `Signature` is exported by the runtime under `Builtin::symbol`; it
//! borrows its arguments and gives its caller the result. The others are typed by `check`, and have
//! their inputs described here. Graph files store the names, so those never change.

use crate::{Capabilities, Effects, Family};

/// A type that appears in the fixed signature of a builtin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simple {
    Void,
    Bool,
    Int,
    Float,
    Str,
    File,
    IntList,
    StrList,
}

/// The parameter and result types of a builtin that has only one form.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub params: &'static [Simple],
    pub result: Simple,
}

#[derive(Clone, Copy)]
enum Class {
    Pure,
    /// Made by `check` alone: programs cannot call it by its name.
    Internal,
    /// Acts on the named stream or source, which needs no capability.
    Acts(&'static str),
    Reads(Family),
    Writes(Family),
}

macro_rules! builtins {
    ($($(#[$doc:meta])* $id:ident $name:literal $class:expr $(, ($($param:ident),*) $result:ident)?;)*) => {
        /// An operation that the language provides.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Builtin { $($(#[$doc])* $id,)* }

        impl Builtin {
            /// Every builtin, in the table's order.
            pub const ALL: &'static [Builtin] = &[$(Builtin::$id,)*];

            /// Its name; a provider's verb reads `args.count`.
            pub fn name(self) -> &'static str {
                match self { $(Builtin::$id => $name,)* }
            }

            /// Its types, if they are fixed.
            pub fn signature(self) -> Option<Signature> {
                match self {
                    $($(Builtin::$id => Some(Signature {
                        params: &[$(Simple::$param),*],
                        result: Simple::$result,
                    }),)?)*
                    _ => None,
                }
            }

            fn class(self) -> Class {
                use {Class::*, Family::*};
                match self { $(Builtin::$id => $class,)* }
            }
        }
    };
}

builtins! {
    Print "print" Acts("stdout"), (Str) Bool;
    Println "println" Acts("stdout"), (Str) Bool;
    PrintBytes "print_bytes" Acts("stdout"), (IntList) Bool;
    Eprintln "eprintln" Acts("stderr"), (Str) Bool;
    ReadLine "resid_read_line" Acts("stdin"), () Str;
    ReadByte "resid_read_byte" Acts("stdin"), () Int;
    RandomByte "resid_crypto_random_byte" Acts("random"), () Int;

    ArgsCount "args.count" Reads(Args), () Int;
    ArgsGet "args.get" Reads(Args), (Int) Str;
    EnvironmentGet "environment.get" Reads(Environment), (Str) Str;
    ReadAll "filesystem.read_all" Reads(Filesystem), (Str) Str;
    ReadBytes "filesystem.read_bytes" Reads(Filesystem), (Str) IntList;
    Exists "filesystem.exists" Reads(Filesystem), (Str) Bool;
    IsDir "filesystem.is_dir" Reads(Filesystem), (Str) Bool;
    ListDir "filesystem.list_dir" Reads(Filesystem), (Str) StrList;
    FileSha256 "filesystem.sha256" Reads(Filesystem), (Str) IntList;
    Open "filesystem.open" Reads(Filesystem), (Str) File;
    ReadHandle "filesystem.read_handle" Reads(Filesystem), (File) Str;
    Close "filesystem.close" Reads(Filesystem), (File) Bool;
    WriteAll "filesystem.write_all" Writes(Filesystem), (Str, Str) Bool;
    WriteBytes "filesystem.write_bytes" Writes(Filesystem), (Str, IntList) Bool;
    AppendBytes "filesystem.append_bytes" Writes(Filesystem), (Str, IntList) Bool;
    WriteHex "filesystem.write_hex" Writes(Filesystem), (Str, Str) Bool;
    AppendHex "filesystem.append_hex" Writes(Filesystem), (Str, Str) Bool;
    WriteSecret "filesystem.write_secret" Writes(Filesystem), (Str, IntList) Bool;
    CreateDir "filesystem.create_dir" Writes(Filesystem), (Str) Bool;
    ProcessRun "process.run" Writes(Process), (Str) Int;
    NowNs "clock.now_ns" Reads(Clock), () Int;
    NowSec "clock.now_sec" Reads(Clock), () Int;
    MonotonicNs "clock.monotonic_ns" Reads(Clock), () Int;
    SleepNs "clock.sleep_ns" Writes(Clock), (Int) Int;

    StrLen "str_len" Pure, (Str) Int;
    StrCharAt "str_char_at" Pure, (Str, Int) Int;
    StrSlice "str_slice" Pure, (Str, Int, Int) Str;
    StrFromCode "str_from_code" Pure, (Int) Str;
    StrIndexOf "str_index_of" Pure, (Str, Str, Int) Int;
    StrContains "str_contains" Pure, (Str, Str) Bool;
    StrStartsWith "str_starts_with" Pure, (Str, Str) Bool;
    StrEndsWith "str_ends_with" Pure, (Str, Str) Bool;
    StrCount "str_count" Pure, (Str, Str) Int;
    StrReplace "str_replace" Pure, (Str, Str, Str) Str;
    StrSplit "str_split" Pure, (Str, Str) StrList;
    StrJoin "str_join" Pure, (StrList, Str) Str;
    StrTrim "str_trim" Pure, (Str) Str;
    StrToUpper "str_to_upper" Pure, (Str) Str;
    StrToLower "str_to_lower" Pure, (Str) Str;
    StrReverse "str_reverse" Pure, (Str) Str;
    StrRepeat "str_repeat" Pure, (Str, Int) Str;
    StrIsInt "str_is_int" Pure, (Str) Bool;
    StrParseInt "str_parse_int" Pure, (Str) Int;
    StrIsFloat "str_is_float" Pure, (Str) Bool;
    StrParseFloat "str_parse_float" Pure, (Str) Float;
    StrSha256 "str_sha256" Pure, (Str) Str;
    Sqrt "sqrt" Pure, (Float) Float;

    /// Aborts with exactly this message. `assert`, `todo` and `expect` are built on it.
    Abort "abort" Internal, (Str) Void;
    /// Whether the pattern, the second input, matches somewhere in the text; aborts on a bad pattern.
    RegexMatches "regex_matches" Internal, (Str, Str) Bool;
    /// The size in bytes of text, of bytes, or of a builder of either.
    ByteLen "byte_len" Internal, (Str) Int;
    /// The byte at a position; aborts as a bad list index.
    ByteAt "byte_at" Internal, (Str, Int) Int;
    /// The code point at a position; aborts as a bad list index.
    CharAtChecked "char_at_checked" Internal, (Str, Int) Int;
    /// The longest run of whole code points that fits in so many bytes.
    StrFit "str_fit" Internal, (Str, Int) Str;
    /// Exactly so many bytes: cut, or padded with zeros.
    BytesResize "bytes_resize" Internal, (Str, Int) Str;
    /// The bytes before the first zero; aborts if a byte that is not zero follows it.
    BytesUnpad "bytes_unpad" Internal, (Str) Str;
    /// The built-in `Hash` of text.
    StrHash "str_hash" Internal, (Str) Int;

    /// `[text, Str]`: appended in place if the text is not shared. Also for builders.
    Append "append" Internal;
    /// `[text, Int]`: the same for a code point, encoded as by `str_from_code`.
    AppendChar "append_char" Internal;
    /// `[bytes, Int]`: the same for the low byte of a number.
    AppendByte "append_byte" Internal;

    /// `[number]`.
    Abs "abs" Internal;
    /// `[a, b]` of one number type: `b < a ? b : a`.
    Min "min" Internal;
    /// `[a, b]` of one number type: `b > a ? b : a`.
    Max "max" Internal;
    /// `[x, low, high]` of one number type.
    Clamp "clamp" Internal;
    /// `[a, b]` of one number type, or `Str`: -1, 0 or 1.
    Compare "compare" Internal;
    /// `[integer]`: its low bits, in the node's integer type.
    Wrap "wrap" Internal;
    /// `[a, b]` of one integer type, signed or not; so are the next six.
    WrappingAdd "wrapping_add" Internal;
    WrappingSub "wrapping_sub" Internal;
    WrappingMul "wrapping_mul" Internal;
    /// `check` guards the divisor, so that the abort can name the function that was written.
    WrappingDiv "wrapping_div" Internal;
    SaturatingAdd "saturating_add" Internal;
    SaturatingSub "saturating_sub" Internal;
    SaturatingMul "saturating_mul" Internal;

    /// `[list]`.
    ListLen "list.len" Internal;
    /// `[list, Int]`.
    ListIndex "list.index" Internal;
    /// `[list, Int, Int]`: from the first position up to the second, both clamped.
    ListSlice "list.slice" Internal;
    /// `[list, list]`.
    ListConcat "list.concat" Internal;
    /// `[list, element]`: a builder's `push`, and `concat` of a literal with one element.
    ListPush "list.push" Internal;
    /// `[list, Int, element]`.
    ListWith "list.with" Internal;
    /// `[list, from, count, element]`.
    ListFill "list.fill" Internal;
    /// `[list, count, element]`, for any element type.
    ListGrow "list.grow" Internal;
    /// `[list, element]`, for any element type: floats are compared as by `==`, all else as keys.
    ListContains "list.contains" Internal;
    /// `[list]`.
    ListReverse "list.reverse" Internal;
    /// `[list]` of `Int`, which aborts on overflow, or of `Float`.
    ListSum "list.sum" Internal;

    /// `[map or set]`. A set is a map whose values are `Void`.
    MapLen "map.len" Internal;
    /// `[map, key]`: an `Option`.
    MapGet "map.get" Internal;
    /// `[map or set, key]`.
    MapContains "map.contains" Internal;
    /// `[map, key, value]` or `[set, key]`.
    MapInsert "map.insert" Internal;
    /// `[map or set, key]`.
    MapRemove "map.remove" Internal;
    /// `[map or set]`: a list in canonical order.
    MapKeys "map.keys" Internal;
    /// `[map]`: a list in canonical order.
    MapValues "map.values" Internal;
    /// `[set, set]`.
    SetUnion "set.union" Internal;
    /// `[set, set]`.
    SetIntersection "set.intersection" Internal;
    /// `[set, set]`.
    SetDifference "set.difference" Internal;
}

impl Builtin {
    /// The builtin that programs call by this name, such as `str_len` or `args.get`.
    pub fn named(name: &str) -> Option<Builtin> {
        Self::callable().find(|builtin| builtin.name() == name)
    }

    /// The builtins that programs call by their names; each has a signature.
    pub fn callable() -> impl Iterator<Item = Builtin> {
        let all = Self::ALL.iter().copied();
        all.filter(|builtin| !matches!(builtin.class(), Class::Internal))
    }

    /// The runtime's symbol for a builtin that has a signature.
    pub fn symbol(self) -> String {
        let name = self.name().trim_start_matches("resid_");
        format!("resid_{}", name.replace('.', "_"))
    }

    /// The name of its effect, if it has one: a stream such as `stdout`, or a provider's verb.
    pub fn effect(self) -> Option<&'static str> {
        match self.class() {
            Class::Pure | Class::Internal => None,
            Class::Acts(stream) => Some(stream),
            Class::Reads(_) | Class::Writes(_) => Some(self.name()),
        }
    }

    /// Its effect, as a set.
    pub fn effects(self) -> Effects {
        Effects::of(self)
    }

    /// The family of a provider's verb.
    pub fn family(self) -> Option<Family> {
        match self.class() {
            Class::Reads(family) | Class::Writes(family) => Some(family),
            _ => None,
        }
    }

    /// Whether `--grant` lets the compiler answer it.
    pub fn is_grantable(self) -> bool {
        use Builtin::{EnvironmentGet, Exists, FileSha256, IsDir, ListDir, ReadAll, ReadBytes};
        matches!(
            self,
            EnvironmentGet | ReadAll | ReadBytes | Exists | IsDir | ListDir | FileSha256
        )
    }

    /// What a function must be granted to call it.
    pub fn capabilities(self) -> Capabilities {
        match self.class() {
            Class::Reads(family) => Capabilities::readonly(family),
            Class::Writes(family) => Capabilities::readwrite(family),
            _ => Capabilities::NONE,
        }
    }
}
