//! The format of recordings and of live history, which `docs/production.md` describes.
//!
//! Invariants: a recording is stored data, so a tag never changes its meaning, and neither do the
//! sizes and hashes here. Every reader is total: bad bytes give `None`.

use arrayvec::ArrayVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The first bytes of a file, which [`VERSION`] follows as four more.
pub const MAGIC: [u8; 8] = *b"RESIDREC";
pub const VERSION: u32 = 1;
/// The offset of the first entry.
pub const PREAMBLE_SIZE: usize = MAGIC.len() + size_of::<u32>();
/// A longer payload is split, and all of its pieces but the last have the tag `Part`.
pub const LONGEST_PAYLOAD: usize = 1 << 20;
/// A tag, a mark and a length of three bytes.
pub const LONGEST_HEAD: usize = 6;
/// A file has a seal after about so many bytes, and at its end.
pub const SEAL_SPACING: usize = 4096;

macro_rules! tags {
    ($($(#[$doc:meta])* $name:ident = $number:literal $text:literal,)*) => {
        /// What an entry holds: a part of the file's structure, or the answer to a builtin.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Tag {
            $($(#[$doc])* $name = $number,)*
        }

        impl Tag {
            pub fn of(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// What messages call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

tags! {
    /// A [`Start`]; the first entry of a file.
    Start = 1 "its start",
    /// The program's graph file; if present, the second.
    Graph = 2 "its graph",
    /// A [`Seal`].
    Seal = 3 "more output or buffered input",
    /// An [`End`]; only a seal follows it.
    End = 4 "the end of the run",
    Part = 5 "a part of a long answer",
    // Output has no entries. Its tags only feed the running hash.
    Print = 16 "`print`",
    Println = 17 "`println`",
    PrintBytes = 18 "`print_bytes`",
    Eprintln = 19 "`eprintln`",
    /// A block of standard input, which serves many reads; empty at its end.
    Input = 20 "a read of standard input",
    /// A block of random bytes, which serves as many calls.
    Random = 21 "`resid_crypto_random_byte`",
    // Each of these three is stored only when it is first asked for.
    ArgsCount = 22 "`args.count`",
    ArgsGet = 23 "`args.get`",
    EnvironmentGet = 24 "`environment.get`",
    ProcessRun = 25 "`process.run`",
    // Each reading is stored as its distance from that clock's last.
    ClockNow = 26 "`clock.now_ns`",
    ClockMonotonic = 27 "`clock.monotonic_ns`",
    Sleep = 28 "`clock.sleep_ns`",
    ReadAll = 29 "`filesystem.read_all`",
    ReadBytes = 30 "`filesystem.read_bytes`",
    Sha256 = 31 "`filesystem.sha256`",
    Exists = 32 "`filesystem.exists`",
    IsDir = 33 "`filesystem.is_dir`",
    /// The names, each followed by a zero byte.
    ListDir = 34 "`filesystem.list_dir`",
    Open = 35 "`filesystem.open`",
    ReadHandle = 36 "`filesystem.read_handle`",
    Close = 37 "`filesystem.close`",
    WriteAll = 38 "`filesystem.write_all`",
    WriteBytes = 39 "`filesystem.write_bytes`",
    AppendBytes = 40 "`filesystem.append_bytes`",
    WriteHex = 41 "`filesystem.write_hex`",
    AppendHex = 42 "`filesystem.append_hex`",
    WriteSecret = 43 "`filesystem.write_secret`",
    CreateDir = 44 "`filesystem.create_dir`",
    EnvironmentHas = 45 "`environment.has`",
    ReadRange = 46 "`filesystem.read_range_u8`",
    Size = 47 "`filesystem.size`",
    ModifiedMs = 48 "`filesystem.modified_ms`",
    IsOpen = 49 "`filesystem.is_open`",
    ReadSome = 50 "`filesystem.read_some`",
    ReadAt = 51 "`filesystem.read_at`",
    Remove = 52 "`filesystem.remove`",
    Rename = 53 "`filesystem.rename`",
    WriteAt = 54 "`filesystem.write_at`",
    Create = 55 "`filesystem.create`",
    CreateNew = 56 "`filesystem.create_new`",
    WriteHandle = 57 "`filesystem.write_handle`",
    TcpConnect = 58 "`resid_tcp_connect`",
    TcpListen = 59 "`resid_tcp_listen`",
    TcpListenAt = 60 "`resid_tcp_listen_at`",
    TcpBoundPort = 61 "`resid_tcp_bound_port`",
    TcpAccept = 62 "`resid_tcp_accept`",
    TcpAcceptNow = 63 "`resid_tcp_accept_now`",
    TcpSend = 64 "`resid_tcp_send`",
    TcpSendBin = 65 "`resid_tcp_send_bin`",
    TcpSendSome = 66 "`resid_tcp_send_some`",
    TcpRecvAll = 67 "`resid_tcp_recv_all`",
    TcpRecvBin = 68 "`resid_tcp_recv_bin`",
    TcpRecvSome = 69 "`resid_tcp_recv_some`",
    TcpDeadline = 70 "`resid_tcp_deadline`",
    /// Four bytes for each socket with news: its position in the list, times 16, plus its state.
    TcpPoll = 71 "`resid_tcp_poll`",
    TcpShutdown = 72 "`resid_tcp_shutdown`",
    TcpPeer = 73 "`resid_tcp_peer`",
    TcpClose = 74 "`resid_tcp_close`",
    TermIsTty = 75 "`resid_term_is_tty`",
    TermCols = 76 "`resid_term_cols`",
    TermRows = 77 "`resid_term_rows`",
    TermRaw = 78 "`resid_term_raw`",
    TermRestore = 79 "`resid_term_restore`",
}

/// The first bytes of a file.
pub fn preamble() -> [u8; PREAMBLE_SIZE] {
    let mut bytes = [0; PREAMBLE_SIZE];
    bytes[..MAGIC.len()].copy_from_slice(&MAGIC);
    bytes[MAGIC.len()..].copy_from_slice(&VERSION.to_le_bytes());
    bytes
}

/// The running hash, once an effect with these arguments has begun.
pub fn hash_after(hash: u64, tag: Tag, arguments: &[&[u8]]) -> u64 {
    let tagged = hash.rotate_left(8) ^ tag as u64;
    (arguments.iter()).fold(tagged, |hash, bytes| xxh3_64_with_seed(bytes, hash))
}

/// What an entry keeps of the running hash and of the number of effects before it.
pub fn mark(hash: u64, effects: u64) -> u16 {
    // Odd, so that counts which differ by less than 65,536 never give one mark.
    const SPREAD: u64 = 40_503;
    hash.wrapping_add(effects.wrapping_mul(SPREAD)) as u16
}

/// One entry of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub tag: Tag,
    pub mark: u16,
    pub payload: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The entries that hold a payload of any length.
    pub fn split(tag: Tag, mark: u16, payload: &'a [u8]) -> impl Iterator<Item = Self> {
        let whole_parts = payload.len().saturating_sub(1) / LONGEST_PAYLOAD;
        let (parts, last) = payload.split_at(whole_parts * LONGEST_PAYLOAD);
        let parts = parts.chunks(LONGEST_PAYLOAD).map(|part| (Tag::Part, part));
        (parts.chain([(tag, last)])).map(move |(tag, payload)| Self { tag, mark, payload })
    }

    /// What comes before the payload: the tag, the mark, and the length in groups of seven bits.
    pub fn head(&self) -> ArrayVec<u8, LONGEST_HEAD> {
        let mut head = ArrayVec::new();
        head.push(self.tag as u8);
        head.extend(self.mark.to_le_bytes());
        let mut len = self.payload.len();
        while len >= 0x80 {
            head.push(len as u8 | 0x80);
            len >>= 7;
        }
        head.push(len as u8);
        head
    }

    /// The tag, mark and length of the head whose bytes `next` gives.
    pub fn read_head(mut next: impl FnMut() -> Option<u8>) -> Option<(Tag, u16, usize)> {
        let tag = Tag::of(next()?)?;
        let mark = u16::from_le_bytes([next()?, next()?]);
        let mut len = 0;
        for shift in [0, 7, 14] {
            let byte = next()?;
            len |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return (len <= LONGEST_PAYLOAD).then_some((tag, mark, len));
            }
        }
        None
    }

    /// Takes an entry from the front of the bytes.
    pub fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let mut rest = *bytes;
        let (tag, mark, len) = Self::read_head(|| rest.split_off_first().copied())?;
        let payload = rest.split_off(..len)?;
        *bytes = rest;
        Some(Self { tag, mark, payload })
    }

    /// The checksum of a file's entries, once this one is added. Seals are left out of it.
    pub fn add_to(&self, sum: u64) -> u64 {
        let head = self.tag as u64 | u64::from(self.mark) << 8;
        xxh3_64_with_seed(self.payload, sum ^ head)
    }
}

/// A number as a payload: its sign goes to the lowest bit, and its high zero bytes are left out.
pub fn pack_number(number: i64) -> ArrayVec<u8, 8> {
    let folded = ((number << 1) ^ (number >> 63)) as u64;
    let len = (u64::BITS - folded.leading_zeros()).div_ceil(8);
    folded
        .to_le_bytes()
        .into_iter()
        .take(len as usize)
        .collect()
}

pub fn unpack_number(payload: &[u8]) -> i64 {
    let bytes = payload.iter().take(8).rev();
    let folded = bytes.fold(0, |folded, &byte| folded << 8 | u64::from(byte));
    (folded >> 1) as i64 ^ -((folded & 1) as i64)
}

fn pack_words<const WORDS: usize, const BYTES: usize>(words: [u64; WORDS]) -> [u8; BYTES] {
    core::array::from_fn(|at| words[at / 8].to_le_bytes()[at % 8])
}

fn unpack_words<const WORDS: usize>(bytes: &[u8]) -> Option<[u64; WORDS]> {
    let words: &[[u8; 8]; WORDS] = bytes.as_chunks().0.try_into().ok()?;
    Some(words.map(u64::from_le_bytes))
}

/// Which program ran, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start<'a> {
    /// See `Graph::program_id`.
    pub program: [u8; 32],
    /// The hash of the graph file of the very binary that ran, whose addresses an [`End`] holds.
    pub build: [u8; 32],
    /// The position of `main`, or of a test, among the program's entries.
    pub entry: u64,
    pub stack_size: u64,
    /// The path of the binary; empty if it had none.
    pub binary: &'a [u8],
}

impl<'a> Start<'a> {
    pub fn pack(&self) -> alloc::vec::Vec<u8> {
        let numbers: [u8; 16] = pack_words([self.entry, self.stack_size]);
        [&self.program, &self.build, &numbers[..], self.binary].concat()
    }

    pub fn unpack(mut payload: &'a [u8]) -> Option<Self> {
        let program = payload.split_off(..32)?.try_into().ok()?;
        let build = payload.split_off(..32)?.try_into().ok()?;
        let [entry, stack_size] = unpack_words(payload.split_off(..16)?)?;
        Some(Self {
            program,
            build,
            entry,
            stack_size,
            binary: payload,
        })
    }
}

/// How far a run had come. It counts the effects that have no entries, and vouches for all before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seal {
    /// How many effects were complete.
    pub effects: u64,
    /// The running hash after the last of them.
    pub hash: u64,
}

impl Seal {
    /// The size of its whole entry.
    pub const SIZE: usize = 28;

    /// Its whole entry, after entries that have this checksum.
    pub fn entry(self, sum: u64) -> [u8; Self::SIZE] {
        let progress: [u8; 16] = pack_words([self.effects, self.hash]);
        let payload: [u8; 24] =
            pack_words([self.effects, self.hash, xxh3_64_with_seed(&progress, sum)]);
        let entry = Entry {
            tag: Tag::Seal,
            mark: 0,
            payload: &payload,
        };
        let mut bytes = [0; Self::SIZE];
        let (head, rest) = bytes.split_at_mut(Self::SIZE - payload.len());
        head.copy_from_slice(&entry.head());
        rest.copy_from_slice(&payload);
        bytes
    }

    pub fn unpack(payload: &[u8]) -> Option<Self> {
        let [effects, hash, _sum] = unpack_words(payload)?;
        Some(Self { effects, hash })
    }
}

/// Why a recording ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The entry returned; the detail is its result.
    Exit = 0,
    /// The detail is the hash of the message.
    Abort = 1,
    StackOverflow = 2,
    OutOfMemory = 3,
    /// The detail is its number.
    Signal = 4,
    /// Standard output or input failed; the detail is the error number.
    FailedStream = 5,
    /// The program ran on, but its recording had reached the size limit.
    Limit = 6,
    /// The program ran on, but its recording could not be written; the detail is the error number.
    FailedRecording = 7,
    /// The run was saved before its end.
    Saved = 8,
    /// No file holds this: a reader gives it to one that stops without an end.
    Torn = 9,
}

impl Cause {
    const ALL: [Self; 10] = [
        Self::Exit,
        Self::Abort,
        Self::StackOverflow,
        Self::OutOfMemory,
        Self::Signal,
        Self::FailedStream,
        Self::Limit,
        Self::FailedRecording,
        Self::Saved,
        Self::Torn,
    ];

    /// Whether a replay comes to this end by itself.
    pub fn is_from_within(self) -> bool {
        matches!(self, Self::Exit | Self::Abort | Self::StackOverflow)
    }
}

/// The innermost pc and its callers, as the linker gave them, and then zeros.
pub type Places = [u64; 14];

/// How a run ended. The seal that follows gives its count of effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub cause: Cause,
    pub detail: i64,
    pub places: Places,
}

impl End {
    pub const PAYLOAD_SIZE: usize = 128;
    /// The size of its whole entry.
    pub const SIZE: usize = Self::PAYLOAD_SIZE + 5;

    /// One whose place is not known.
    pub fn new(cause: Cause, detail: i64) -> Self {
        Self {
            cause,
            detail,
            places: Places::default(),
        }
    }

    pub fn of_abort(message: &[u8]) -> Self {
        Self::new(Cause::Abort, xxh3_64_with_seed(message, 0) as i64)
    }

    pub fn pack(&self) -> [u8; Self::PAYLOAD_SIZE] {
        let mut words = [0; Self::PAYLOAD_SIZE / 8];
        words[..2].copy_from_slice(&[self.cause as u64, self.detail as u64]);
        words[2..].copy_from_slice(&self.places);
        pack_words(words)
    }

    pub fn unpack(payload: &[u8]) -> Option<Self> {
        let [cause, detail, places @ ..] = unpack_words::<{ Self::PAYLOAD_SIZE / 8 }>(payload)?;
        Some(Self {
            cause: *Cause::ALL.get(usize::try_from(cause).ok()?)?,
            detail: detail as i64,
            places,
        })
    }
}
