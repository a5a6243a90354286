//! The one list of what the runtime exports to generated code.
//!
//! Invariant: every function follows the C convention, and takes over exactly the arguments marked
//! [`Slot::Owned`] or [`Slot::OwnedAt`]. An object that it returns belongs to the caller. The `Type`
//! of a list or map function describes the collection, not its elements. One that aborts has taken
//! nothing over, except for `ListSort`, and has freed all that it made.

/// Defined by generated code: a [`Program`](crate::layout::Program).
pub const PROGRAM: &str = "resid_program";
/// The heads of the free lists; see [`free_list_offset`](crate::layout::free_list_offset).
pub const FREE_LISTS: &str = "resid_free_lists";
/// The buffer for a result of several leaves. The runtime never touches it.
pub const RESULTS: &str = "resid_results";
/// A [`Fault`](crate::layout::Fault).
pub const FAULT: &str = "resid_fault";
/// A [`Control`](crate::layout::Control).
pub const CONTROL: &str = "resid_control";
/// The function that every abort calls, for debuggers to break on. Its arguments are the address
/// of the message, its length, and a [`Halting`](crate::layout::Halting).
pub const ON_ABORT: &str = "resid_on_abort";
/// The anchor that the runtime calls before it prints, or asks the outside world anything. Its
/// arguments are an [`Effect`](crate::layout::Effect), and the address and length of what is printed.
pub const ON_EFFECT: &str = "resid_on_effect";
/// The function with which a debugger's stub asks a [`Question`](crate::layout::Question).
pub const PROBE: &str = "resid_probe";
/// The function that a replaying process calls when it needs an effect that is not in the log.
pub const ON_LOG_END: &str = "resid_on_log_end";
/// The variable in which a debugger notes what it has put into the program: a `Ledger`.
pub const LEDGER: &str = "resid_ledger";
/// The code with which a debugger has the program make a system call.
pub const ERRAND: &str = "resid_errand";
/// The variable by which a core file shows which binary it comes from.
pub const IDENTITY: &str = "resid_identity";
/// Defined by the linker's input: an [`Origin`](crate::layout::Origin).
pub const ORIGIN: &str = "resid_origin";
/// Defined by the linker's input: an [`AbortPlaces`](crate::layout::AbortPlaces).
pub const ABORT_PLACES: &str = "resid_abort_places";
/// A [`Copies`](crate::profile::Copies).
pub const COPIES: &str = "resid_copies";
/// A [`Progress`](crate::layout::Progress).
pub const PROGRESS: &str = "resid_progress";
/// The environment variable that names the file to record to.
pub const RECORD_VARIABLE: &str = "RESID_RECORD";
/// The environment variable that bounds the size of that file.
pub const RECORD_LIMIT_VARIABLE: &str = "RESID_RECORD_LIMIT";
/// The environment variable that tells a debug build that its standard input is a recording.
pub const REPLAY_VARIABLE: &str = "RESID_REPLAY_INPUT";
/// The signal that ends a test whose time is up.
pub const TIMEOUT_SIGNAL: i32 = libc::SIGALRM;
/// The test then writes a line to standard error: this, and the addresses of its pc and callers.
pub const TIMEOUT_PREFIX: &str = "resid: timed out at";
/// The environment variable that chooses an entry of the program by position.
pub const TEST_VARIABLE: &str = "RESID_TEST";
/// If this environment variable is set, the program ends by writing `resid: N objects leaked`.
pub const LEAKS_VARIABLE: &str = "RESID_COUNT_LEAKS";

/// An argument or a result. All are 64-bit words, except where a variant says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// No result.
    Void,
    /// The function does not return.
    Never,
    /// Eight bits, 0 or 1. As an argument it must be extended with zeros.
    Bool,
    Int,
    /// 128 bits, in two registers.
    Int128,
    /// A 32-bit float.
    Float32,
    /// A 64-bit float.
    Float,
    /// An object that the caller keeps.
    Borrowed,
    /// An object whose reference changes hands.
    Owned,
    /// The address of a stored value that its holder keeps.
    BorrowedAt,
    /// The address of a stored value whose references change hands.
    OwnedAt,
    /// The address at which to store the result.
    Out,
    /// The address of a descriptor.
    Type,
    /// The address of one of the thunks of [`layout`](crate::layout).
    Thunk,
}

/// The parts of the runtime. A program links the second only if it uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Core,
    /// Also needed by a descriptor of a wide integer, a `Dec`, `Float(16)` or `Float(128)`.
    Extended,
}

/// What `resid_number_apply` computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    WrappingDiv,
    SaturatingAdd,
    SaturatingSub,
    SaturatingMul,
    /// This and the next two ignore the right operand, which may be null.
    Negate,
    Complement,
    Abs,
}

/// What `resid_number_compare` gives if an operand is NaN.
pub const UNORDERED: i64 = 2;

macro_rules! exports {
    ($($part:ident { $($(#[$doc:meta])* $id:ident $symbol:literal ($($param:ident),*) $result:ident;)* })*) => {
        /// A function of the runtime.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Export { $($($(#[$doc])* $id,)*)* }

        impl Export {
            /// Every function.
            pub const ALL: &'static [Export] = &[$($(Export::$id,)*)*];

            /// Its ELF symbol.
            pub fn symbol(self) -> &'static str {
                match self { $($(Export::$id => concat!("resid_", $symbol),)*)* }
            }

            /// Its arguments.
            pub fn params(self) -> &'static [Slot] {
                match self { $($(Export::$id => &[$(Slot::$param),*],)*)* }
            }

            /// Its result.
            pub fn result(self) -> Slot {
                match self { $($(Export::$id => Slot::$result,)*)* }
            }

            /// The part that defines it.
            pub fn part(self) -> Part {
                match self { $($(Export::$id => Part::$part,)*)* }
            }
        }
    };
}

exports! {
    Core {
        /// A block of so many bytes, header included and not yet written.
        Allocate "allocate" (Int) Owned;
        /// `(block, size)`: gives back the block of an object that holds nothing any more.
        Deallocate "deallocate" (Owned, Int) Void;
        /// Frees an object whose count has reached zero, and releases all that it holds.
        Free "free" (Owned, Type) Void;
        /// Gives up a reference to an object, unless it is null.
        Release "release" (Owned, Type) Void;
        /// `(pointer, type, marker)`: gives the caller a reference to the object. If that reaches more
        /// than `LARGE_VALUE_SIZE` bytes, the holder gets the `Moved` marker, and the result is true.
        HandOn "hand_on" (BorrowedAt, Type, Borrowed) Bool;
        /// `(pointer, marker, object)`: another holder of an object that was moved gets the marker too.
        ForgetAlias "forget_alias" (BorrowedAt, Borrowed, Borrowed) Void;
        /// Stops for a debugger that records the run. It keeps every register.
        Trap "trap" () Void;
        /// `(thunk, closure, out)`: null if the region returns, else the message of its abort.
        Catch "catch" (Thunk, Owned, Out) Owned;
        /// Cleans up so many of the caller's [`Holding`](crate::layout::Holding)s, innermost first.
        CleanUp "clean_up" (Int) Void;

        Abort "abort" (Borrowed) Never;
        FailOverflow "fail_overflow" () Never;
        FailDivision "fail_division" () Never;
        FailConversion "fail_conversion" () Never;
        FailPattern "fail_pattern" () Never;
        /// `(index, length)`.
        FailIndex "fail_index" (Int, Int) Never;

        /// Empty text with room for so many bytes.
        TextNew "text_new" (Int) Owned;
        TextEqual "text_equal" (Borrowed, Borrowed) Bool;
        /// -1, 0 or 1.
        TextCompare "text_compare" (Borrowed, Borrowed) Int;
        Append "append" (Owned, Borrowed) Owned;
        AppendChar "append_char" (Owned, Int) Owned;
        AppendByte "append_byte" (Owned, Int) Owned;
        /// Appends the decimal text of an `Int`.
        AppendInt "append_int" (Owned, Int) Owned;
        /// `(text, value, type, spec)`: appends an f-string's hole. The spec is text, or null.
        AppendValue "append_value" (Owned, BorrowedAt, Type, Borrowed) Owned;

        /// An empty list with room for so many elements. The caller may store them, and set `len` and `direct`.
        ListNew "list_new" (Type, Int) Owned;
        /// `(list, index)`: the address of an element that is in bounds, but not below `direct`.
        ListElement "list_element" (Borrowed, Int) BorrowedAt;
        /// `(list, type, index, out)`: the slow path of `with` and push. It gives an unshared list, and
        /// stores the address at which the caller must now put the element. The old element lies there,
        /// for the caller to release, unless the index was the length, which has then grown by one.
        ListPlace "list_place" (Owned, Type, Int, Out) Owned;
        /// `(list, type, from, to)`. An unshared list is cut in place, at the cost of what it drops.
        ListSlice "list_slice" (Owned, Type, Int, Int) Owned;
        ListConcat "list_concat" (Owned, Type, Borrowed) Owned;
        /// `(list, type, from, count, element)`.
        ListFill "list_fill" (Owned, Type, Int, Int, BorrowedAt) Owned;
        /// `(list, type, count, element)`.
        ListGrow "list_grow" (Owned, Type, Int, BorrowedAt) Owned;
        ListContains "list_contains" (Borrowed, Type, BorrowedAt) Bool;
        ListReverse "list_reverse" (Owned, Type) Owned;
        ListSumInt "list_sum_int" (Borrowed) Int;
        ListSumFloat "list_sum_float" (Borrowed) Float;
        /// `(list, type, comparator, reverse)`. A null comparator means the built-in order.
        ListSort "list_sort" (Owned, Type, Thunk, Bool) Owned;

        MapNew "map_new" () Owned;
        /// The address of the key's value inside the map, or null if the key is absent.
        MapFind "map_find" (Borrowed, Type, BorrowedAt) BorrowedAt;
        /// The same for a key that is an integer of 64 bits, and for one that is text.
        MapFindWord "map_find_word" (Borrowed, Type, Int) BorrowedAt;
        MapFindText "map_find_text" (Borrowed, Type, Borrowed) BorrowedAt;
        /// The address at which the caller must now put the value of such a key, in a map that is whole
        /// and unshared. The old value lies there, for the caller to release, or zeros if there was none.
        MapPlaceWord "map_place_word" (Borrowed, Type, Int) BorrowedAt;
        MapPlaceText "map_place_text" (Borrowed, Type, Owned) BorrowedAt;
        /// `(map, type, key, value)`. For a set the value may be null.
        MapInsert "map_insert" (Owned, Type, OwnedAt, OwnedAt) Owned;
        MapRemove "map_remove" (Owned, Type, BorrowedAt) Owned;
        MapKeys "map_keys" (Borrowed, Type) Owned;
        MapValues "map_values" (Borrowed, Type) Owned;
        SetUnion "set_union" (Owned, Type, Borrowed) Owned;
        SetIntersection "set_intersection" (Borrowed, Type, Borrowed) Owned;
        SetDifference "set_difference" (Owned, Type, Borrowed) Owned;

        /// This and the next five abort as the operators do.
        I128Multiply "i128_multiply" (Int128, Int128) Int128;
        I128Divide "i128_divide" (Int128, Int128) Int128;
        I128Remainder "i128_remainder" (Int128, Int128) Int128;
        U128Multiply "u128_multiply" (Int128, Int128) Int128;
        U128Divide "u128_divide" (Int128, Int128) Int128;
        U128Remainder "u128_remainder" (Int128, Int128) Int128;
        I128WrappingDiv "i128_wrapping_div" (Int128, Int128) Int128;
        I128SaturatingMul "i128_saturating_mul" (Int128, Int128) Int128;
        U128SaturatingMul "u128_saturating_mul" (Int128, Int128) Int128;
        I128ToFloat "i128_to_float" (Int128) Float;
        U128ToFloat "u128_to_float" (Int128) Float;
        I128ToFloat32 "i128_to_float32" (Int128) Float32;
        U128ToFloat32 "u128_to_float32" (Int128) Float32;
        /// Checked, as is the next.
        FloatToI128 "float_to_i128" (Float) Int128;
        FloatToU128 "float_to_u128" (Float) Int128;
        /// Exact, so it also serves a widened `Float(32)`.
        FloatRemainder "float_remainder" (Float, Float) Float;

        /// From here on come the builtins. An argument that may have two types is followed by
        /// whether it has the second.
        Print "print" (Borrowed) Bool;
        Println "println" (Borrowed) Bool;
        PrintBytes "print_bytes" (Borrowed) Bool;
        Eprintln "eprintln" (Borrowed) Bool;
        ReadLine "read_line" () Owned;
        ReadByte "read_byte" () Int;
        RandomByte "crypto_random_byte" () Int;
        ArgsCount "args_count" () Int;
        ArgsGet "args_get" (Int) Owned;
        EnvironmentGet "environment_get" (Borrowed) Owned;
        ReadAll "filesystem_read_all" (Borrowed) Owned;
        ReadBytes "filesystem_read_bytes" (Borrowed) Owned;
        Exists "filesystem_exists" (Borrowed) Bool;
        IsDir "filesystem_is_dir" (Borrowed) Bool;
        ListDir "filesystem_list_dir" (Borrowed) Owned;
        FileSha256 "filesystem_sha256" (Borrowed) Owned;
        Open "filesystem_open" (Borrowed) Int;
        ReadHandle "filesystem_read_handle" (Int) Owned;
        Close "filesystem_close" (Int) Bool;
        WriteAll "filesystem_write_all" (Borrowed, Borrowed) Bool;
        WriteBytes "filesystem_write_bytes" (Borrowed, Borrowed, Bool) Bool;
        AppendBytes "filesystem_append_bytes" (Borrowed, Borrowed, Bool) Bool;
        WriteHex "filesystem_write_hex" (Borrowed, Borrowed) Bool;
        AppendHex "filesystem_append_hex" (Borrowed, Borrowed) Bool;
        WriteSecret "filesystem_write_secret" (Borrowed, Borrowed) Bool;
        CreateDir "filesystem_create_dir" (Borrowed) Bool;
        ProcessRun "process_run" (Borrowed) Int;
        NowNs "clock_now_ns" () Int;
        NowSec "clock_now_sec" () Int;
        MonotonicNs "clock_monotonic_ns" () Int;
        SleepNs "clock_sleep_ns" (Int) Int;

        EnvironmentHas "environment_has" (Borrowed) Bool;
        ReadBytesU8 "filesystem_read_bytes_u8" (Borrowed) Owned;
        ReadRange "filesystem_read_range_u8" (Borrowed, Int, Int) Owned;
        Size "filesystem_size" (Borrowed, Bool) Int;
        ModifiedMs "filesystem_modified_ms" (Borrowed) Int;
        IsOpen "filesystem_is_open" (Int) Bool;
        ReadSome "filesystem_read_some" (Int, Int) Owned;
        ReadAt "filesystem_read_at" (Int, Int, Int) Owned;
        Remove "filesystem_remove" (Borrowed) Bool;
        Rename "filesystem_rename" (Borrowed, Borrowed) Bool;
        WriteAt "filesystem_write_at" (Borrowed, Int, Borrowed, Bool) Bool;
        Create "filesystem_create" (Borrowed) Int;
        CreateNew "filesystem_create_new" (Borrowed) Int;
        WriteHandle "filesystem_write_handle" (Int, Borrowed, Bool) Bool;

        TcpConnect "tcp_connect" (Borrowed, Int) Int;
        TcpListen "tcp_listen" (Int) Int;
        TcpListenAt "tcp_listen_at" (Borrowed, Int) Int;
        TcpBoundPort "tcp_bound_port" (Int) Int;
        TcpAccept "tcp_accept" (Int) Int;
        TcpAcceptNow "tcp_accept_now" (Int) Int;
        TcpSend "tcp_send" (Int, Borrowed, Bool) Bool;
        TcpSendBin "tcp_send_bin" (Int, Borrowed, Bool) Bool;
        TcpSendSome "tcp_send_some" (Int, Borrowed, Bool) Int;
        TcpRecvAll "tcp_recv_all" (Int) Owned;
        TcpRecvBin "tcp_recv_bin" (Int, Int) Owned;
        TcpRecvSome "tcp_recv_some" (Int, Int) Owned;
        TcpRecvSomeU8 "tcp_recv_some_u8" (Int, Int) Owned;
        TcpDeadline "tcp_deadline" (Int, Int) Bool;
        TcpPoll "tcp_poll" (Borrowed, Borrowed, Int) Owned;
        TcpShutdown "tcp_shutdown" (Int) Bool;
        TcpPeer "tcp_peer" (Int) Owned;
        TcpClose "tcp_close" (Int) Bool;

        TermIsTty "term_is_tty" (Int) Bool;
        TermCols "term_cols" () Int;
        TermRows "term_rows" () Int;
        TermRaw "term_raw" () Bool;
        TermRestore "term_restore" () Bool;

        StrLen "str_len" (Borrowed) Int;
        StrCharAt "str_char_at" (Borrowed, Int) Int;
        StrSlice "str_slice" (Borrowed, Int, Int) Owned;
        StrFromCode "str_from_code" (Int) Owned;
        StrIndexOf "str_index_of" (Borrowed, Borrowed, Int) Int;
        StrContains "str_contains" (Borrowed, Borrowed) Bool;
        StrStartsWith "str_starts_with" (Borrowed, Borrowed) Bool;
        StrEndsWith "str_ends_with" (Borrowed, Borrowed) Bool;
        StrCount "str_count" (Borrowed, Borrowed) Int;
        StrReplace "str_replace" (Borrowed, Borrowed, Borrowed) Owned;
        StrSplit "str_split" (Borrowed, Borrowed) Owned;
        StrJoin "str_join" (Borrowed, Borrowed) Owned;
        StrTrim "str_trim" (Borrowed) Owned;
        StrToUpper "str_to_upper" (Borrowed) Owned;
        StrToLower "str_to_lower" (Borrowed) Owned;
        StrReverse "str_reverse" (Borrowed) Owned;
        StrRepeat "str_repeat" (Borrowed, Int) Owned;
        StrIsInt "str_is_int" (Borrowed) Bool;
        StrParseInt "str_parse_int" (Borrowed) Int;
        StrIsFloat "str_is_float" (Borrowed) Bool;
        StrParseFloat "str_parse_float" (Borrowed) Float;
        StrSha256 "str_sha256" (Borrowed) Owned;
        Sqrt "sqrt" (Float) Float;
        ByteLen "byte_len" (Borrowed) Int;
        ByteAt "byte_at" (Borrowed, Int) Int;
        CharAtChecked "char_at_checked" (Borrowed, Int) Int;
        StrFit "str_fit" (Borrowed, Int) Owned;
        BytesResize "bytes_resize" (Borrowed, Int) Owned;
        BytesUnpad "bytes_unpad" (Borrowed) Owned;
        StrHash "str_hash" (Borrowed) Int;

        BytesCompare "bytes_cmp" (Borrowed, Int, Int, Borrowed, Int, Int) Int;
        BytesFind "bytes_find" (Borrowed, Int, Int, Borrowed) Int;
        StrFromBytes "str_from_bytes" (Borrowed, Int, Int) Owned;
        Crc32c "crc32c" (Borrowed, Int, Int, Int) Int;
        BytesRange "bytes_range" (Borrowed, Int, Int) Owned;
        BytesOfStr "bytes_of_str" (Borrowed) Owned;
    }
    Extended {
        /// `(operation, left, right, type, out)`: an [`Operation`] on numbers of any one type.
        NumberApply "number_apply" (Int, BorrowedAt, BorrowedAt, Type, Out) Void;
        /// `(left, right, type)`: -1, 0, 1 or [`UNORDERED`].
        NumberCompare "number_compare" (BorrowedAt, BorrowedAt, Type) Int;
        /// `(value, type, count, count's type, leftwards, out)`, for integers of any two types.
        NumberShift "number_shift" (BorrowedAt, Type, BorrowedAt, Type, Bool, Out) Void;
        /// `(value, from, to, out)`: a checked or rounding conversion, also from `Str` to `Dec`.
        NumberConvert "number_convert" (BorrowedAt, Type, Type, Out) Void;
        /// `(value, from, to, out)`: the low bits of an integer.
        NumberWrap "number_wrap" (BorrowedAt, Type, Type, Out) Void;
        RegexMatches "regex_matches" (Borrowed, Borrowed) Bool;

        RegexError "regex_error" (Borrowed) Owned;
        RegexNames "regex_names" (Borrowed) Owned;
        RegexIsMatch "regex_is_match" (Borrowed, Borrowed) Bool;
        RegexFullMatch "regex_full_match" (Borrowed, Borrowed) Bool;
        RegexSearch "regex_search" (Borrowed, Borrowed, Int, Int, Bool) Owned;
        Sha1 "sha1" (Borrowed) Owned;
        Sha256 "sha256" (Borrowed) Owned;
        Sha512 "sha512" (Borrowed) Owned;
        HmacSha256 "hmac_sha256" (Borrowed, Borrowed) Owned;
        HkdfExpand "hkdf_expand" (Borrowed, Borrowed, Int) Owned;
        Pbkdf2Block "pbkdf2_block" (Borrowed, Borrowed, Int, Int) Owned;
        ConstantTimeEqual "ct_equal" (Borrowed, Borrowed) Bool;
        Ed25519Key "ed25519_key" (Borrowed) Owned;
        Ed25519Sign "ed25519_sign" (Borrowed, Borrowed) Owned;
        Ed25519Verify "ed25519_verify" (Borrowed, Borrowed, Borrowed) Bool;
    }
}

impl Export {
    /// The function with this symbol, such as that of a builtin with a fixed signature.
    pub fn named(symbol: &str) -> Option<Export> {
        Self::ALL
            .iter()
            .copied()
            .find(|export| export.symbol() == symbol)
    }
}
