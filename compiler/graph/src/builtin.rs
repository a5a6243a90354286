//! The one table of builtins: their names, types, effects and capabilities.
//!
//! Invariant: a builtin with a `Signature` is exported by the runtime under `Builtin::symbol`; it
//! borrows its arguments and gives its caller the result. The others are typed by `check`, and have
//! their inputs described here. Graph files store the names, so those never change.

use crate::{Capabilities, Effects, Family, Types};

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
    /// `List(UInt(8))`.
    ByteList,
    /// A parameter that takes a `List(Int)` or a `List(UInt(8))`.
    AnyBytes,
    /// One that takes a `Str` or a `List(UInt(8))`.
    TextOrBytes,
    /// One that takes a `Str` or a `File`.
    PathOrFile,
}

impl Simple {
    /// The second type of a parameter that takes two. The runtime is told whether it gets this one.
    pub fn alternative(self) -> Option<Simple> {
        match self {
            Simple::AnyBytes | Simple::TextOrBytes => Some(Simple::ByteList),
            Simple::PathOrFile => Some(Simple::File),
            _ => None,
        }
    }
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

// Those with an effect come first, since `Effects` has a bit for each by its position.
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
    WriteBytes "filesystem.write_bytes" Writes(Filesystem), (Str, AnyBytes) Bool;
    AppendBytes "filesystem.append_bytes" Writes(Filesystem), (Str, AnyBytes) Bool;
    WriteHex "filesystem.write_hex" Writes(Filesystem), (Str, Str) Bool;
    AppendHex "filesystem.append_hex" Writes(Filesystem), (Str, Str) Bool;
    WriteSecret "filesystem.write_secret" Writes(Filesystem), (Str, IntList) Bool;
    CreateDir "filesystem.create_dir" Writes(Filesystem), (Str) Bool;
    ProcessRun "process.run" Writes(Process), (Str) Int;
    NowNs "clock.now_ns" Reads(Clock), () Int;
    NowSec "clock.now_sec" Reads(Clock), () Int;
    MonotonicNs "clock.monotonic_ns" Reads(Clock), () Int;
    SleepNs "clock.sleep_ns" Writes(Clock), (Int) Int;

    EnvironmentHas "environment.has" Reads(Environment), (Str) Bool;
    ReadBytesU8 "filesystem.read_bytes_u8" Reads(Filesystem), (Str) ByteList;
    ReadRange "filesystem.read_range_u8" Reads(Filesystem), (Str, Int, Int) ByteList;
    Size "filesystem.size" Reads(Filesystem), (PathOrFile) Int;
    ModifiedMs "filesystem.modified_ms" Reads(Filesystem), (Str) Int;
    IsOpen "filesystem.is_open" Reads(Filesystem), (File) Bool;
    ReadSome "filesystem.read_some" Reads(Filesystem), (File, Int) ByteList;
    ReadAt "filesystem.read_at" Reads(Filesystem), (File, Int, Int) ByteList;
    Remove "filesystem.remove" Writes(Filesystem), (Str) Bool;
    Rename "filesystem.rename" Writes(Filesystem), (Str, Str) Bool;
    WriteAt "filesystem.write_at" Writes(Filesystem), (Str, Int, AnyBytes) Bool;
    Create "filesystem.create" Writes(Filesystem), (Str) File;
    CreateNew "filesystem.create_new" Writes(Filesystem), (Str) File;
    WriteHandle "filesystem.write_handle" Writes(Filesystem), (File, AnyBytes) Bool;

    TcpConnect "resid_tcp_connect" Reads(Network), (Str, Int) Int;
    TcpListen "resid_tcp_listen" Reads(Network), (Int) Int;
    TcpListenAt "resid_tcp_listen_at" Writes(Network), (Str, Int) Int;
    TcpBoundPort "resid_tcp_bound_port" Reads(Network), (Int) Int;
    TcpAccept "resid_tcp_accept" Reads(Network), (Int) Int;
    TcpAcceptNow "resid_tcp_accept_now" Reads(Network), (Int) Int;
    TcpSend "resid_tcp_send" Reads(Network), (Int, TextOrBytes) Bool;
    TcpSendBin "resid_tcp_send_bin" Reads(Network), (Int, AnyBytes) Bool;
    TcpSendSome "resid_tcp_send_some" Reads(Network), (Int, AnyBytes) Int;
    TcpRecvAll "resid_tcp_recv_all" Reads(Network), (Int) Str;
    TcpRecvBin "resid_tcp_recv_bin" Reads(Network), (Int, Int) IntList;
    TcpRecvSome "resid_tcp_recv_some" Reads(Network), (Int, Int) IntList;
    TcpRecvSomeU8 "resid_tcp_recv_some_u8" Reads(Network), (Int, Int) ByteList;
    TcpDeadline "resid_tcp_deadline" Reads(Network), (Int, Int) Bool;
    TcpPoll "resid_tcp_poll" Reads(Network), (IntList, IntList, Int) IntList;
    TcpShutdown "resid_tcp_shutdown" Reads(Network), (Int) Bool;
    TcpPeer "resid_tcp_peer" Reads(Network), (Int) IntList;
    TcpClose "resid_tcp_close" Reads(Network), (Int) Bool;

    TermIsTty "resid_term_is_tty" Reads(Terminal), (Int) Bool;
    TermCols "resid_term_cols" Reads(Terminal), () Int;
    TermRows "resid_term_rows" Reads(Terminal), () Int;
    TermRaw "resid_term_raw" Writes(Terminal), () Bool;
    TermRestore "resid_term_restore" Writes(Terminal), () Bool;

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

    BytesCompare "resid_bytes_cmp" Pure, (ByteList, Int, Int, ByteList, Int, Int) Int;
    BytesFind "resid_bytes_find" Pure, (ByteList, Int, Int, ByteList) Int;
    StrFromBytes "resid_str_from_bytes" Pure, (ByteList, Int, Int) Str;
    Crc32c "resid_crc32c" Pure, (ByteList, Int, Int, Int) Int;
    /// So many bytes from a position on; aborts as a bad list index.
    BytesRange "bytes_range" Internal, (ByteList, Int, Int) ByteList;
    /// The UTF-8 of text.
    BytesOfStr "bytes_of_str" Internal, (Str) ByteList;

    /// What is wrong with a pattern, or `""`. The next four take one first, and abort on a bad one.
    RegexError "resid_regex_error" Pure, (Str) Str;
    /// The name of each group, from group 0 on; `""` for one without.
    RegexNames "resid_regex_names" Pure, (Str) StrList;
    RegexIsMatch "resid_regex_is_match" Pure, (Str, Str) Bool;
    RegexFullMatch "resid_regex_full_match" Pure, (Str, Str) Bool;
    /// `[pattern, text, from, limit, with groups]`: a start and an end for each match, or each group of it.
    RegexSearch "resid_regex_search" Pure, (Str, Str, Int, Int, Bool) IntList;

    Sha1 "resid_sha1" Pure, (IntList) IntList;
    Sha256 "resid_sha256" Pure, (IntList) IntList;
    Sha512 "resid_sha512" Pure, (IntList) IntList;
    /// `[key, message]`.
    HmacSha256 "resid_hmac_sha256" Pure, (IntList, IntList) IntList;
    /// `[key, info, length]`.
    HkdfExpand "resid_hkdf_expand" Pure, (IntList, IntList, Int) IntList;
    /// `[password, salt, rounds, block]`.
    Pbkdf2Block "resid_pbkdf2_block" Pure, (IntList, IntList, Int, Int) IntList;
    ConstantTimeEqual "resid_ct_equal" Pure, (IntList, IntList) Bool;
    /// The public key of a seed.
    Ed25519Key "resid_ed25519_key" Pure, (IntList) IntList;
    /// `[seed, message]`.
    Ed25519Sign "resid_ed25519_sign" Pure, (IntList, IntList) IntList;
    /// `[message, signature, public key]`.
    Ed25519Verify "resid_ed25519_verify" Pure, (IntList, IntList, IntList) Bool;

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

    /// Its result and name, and each parameter's type, as Resid; if it has a signature.
    pub fn written(self) -> Option<(String, Vec<String>)> {
        let Signature { params, result } = self.signature()?;
        let mut types = Types::default();
        let mut text = |simple| {
            let ty = types.simple(simple);
            types.text(ty)
        };
        let lead = format!("{} {}", text(result), self.name());
        Some((lead, params.iter().map(|&param| text(param)).collect()))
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
        use Builtin::*;
        let reads_file = matches!(self, ReadAll | ReadBytes | ReadBytesU8 | FileSha256);
        reads_file
            || matches!(
                self,
                EnvironmentGet | EnvironmentHas | Exists | IsDir | ListDir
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
