//! The TCP builtins. Each reports failure through its result.
//!
//! Invariant: sockets are touched only inside the gate, so to a replay they are mere numbers.

use super::descriptor::Errno;
use super::either::{AnyBytes, Either, Which};
use super::list::{Ints, ListOf, OwnedList};
use super::socket::{self, Socket, Time};
use super::text::{OwnedText, TextRef};
use super::{address, gate, streams};
use crate::recording::{Tag, pack_number, unpack_number};
use alloc::vec::Vec;
use core::net::{IpAddr, Ipv4Addr};

const FAILED: i64 = -1;
const NONE_WAITS: i64 = -2;
const MOST_SENT: usize = 1 << 20;
const LONGEST_TEXT: usize = 4 << 20;
/// The most that one system call receives.
const LONGEST_PIECE: usize = 1 << 20;

// What a program asks of `resid_tcp_poll`, and is told by it.
const READABLE: i64 = 1;
const WRITABLE: i64 = 2;
const OVERDUE: i64 = 4;
const NO_SOCKET: i64 = 8;
const STATE_BITS: u32 = 4;

/// An effect that the peer sees, or that takes input from it.
fn exchange(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    streams::flush();
    gate::exchange(tag, arguments, act)
}

/// The same with a number as its result; `None` stands for a failure.
fn exchange_number(tag: Tag, arguments: &[&[u8]], act: impl FnOnce() -> Option<i64>) -> i64 {
    let packed = || pack_number(act().unwrap_or(FAILED)).to_vec();
    unpack_number(&exchange(tag, arguments, packed))
}

/// The same on an open socket, which says whether it worked.
fn exchange_truth(tag: Tag, number: i64, bytes: &[u8], act: impl FnOnce(Socket) -> bool) -> bool {
    let act = || Some(act(Socket::numbered(number)?).into());
    exchange_number(tag, &[&number.to_le_bytes(), bytes], act) > 0
}

fn number_of(socket: Socket) -> i64 {
    socket.file.into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_connect(host: TextRef, port: i64) -> i64 {
    exchange_number(Tag::TcpConnect, &[&host, &port.to_le_bytes()], || {
        gate::before_waiting();
        Socket::connect(&address::resolve(&host, port.try_into().ok()?)).map(number_of)
    })
}

fn listen(host: IpAddr, port: i64) -> Option<i64> {
    Socket::listen((host, port.try_into().ok()?).into()).map(number_of)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_listen(port: i64) -> i64 {
    let act = || listen(Ipv4Addr::LOCALHOST.into(), port);
    exchange_number(Tag::TcpListen, &[&port.to_le_bytes()], act)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_listen_at(host: TextRef, port: i64) -> i64 {
    let act = || listen(address::literal(&host)?, port);
    exchange_number(Tag::TcpListenAt, &[&host, &port.to_le_bytes()], act)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_bound_port(socket: i64) -> i64 {
    let act = || Some(Socket::numbered(socket)?.own_address()?.port().into());
    exchange_number(Tag::TcpBoundPort, &[&socket.to_le_bytes()], act)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_accept(listener: i64) -> i64 {
    let act = || Socket::numbered(listener)?.accept().map(number_of);
    exchange_number(Tag::TcpAccept, &[&listener.to_le_bytes()], act)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_accept_now(listener: i64) -> i64 {
    let act = || match Socket::numbered(listener)?.accept_now() {
        Err(Errno(libc::EAGAIN)) => Some(NONE_WAITS),
        outcome => outcome.ok().map(number_of),
    };
    exchange_number(Tag::TcpAcceptNow, &[&listener.to_le_bytes()], act)
}

fn send(tag: Tag, socket: i64, bytes: &[u8]) -> bool {
    let act = |socket: Socket| bytes.len() <= MOST_SENT && socket.send(bytes);
    exchange_truth(tag, socket, bytes, act)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_send(socket: i64, message: Either<TextRef, ListOf<u8>>) -> bool {
    match message.which() {
        Which::Usual(text) => send(Tag::TcpSend, socket, text),
        Which::Other(bytes) => send(Tag::TcpSend, socket, bytes),
    }
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_send_bin(socket: i64, list: AnyBytes) -> bool {
    send(Tag::TcpSendBin, socket, &list.first_bytes(MOST_SENT + 1))
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_send_some(socket: i64, list: AnyBytes) -> i64 {
    let bytes = list.first_bytes(MOST_SENT);
    let act = || match Socket::numbered(socket)?.send_now(&bytes) {
        Err(Errno(libc::EAGAIN)) => Some(0),
        outcome => outcome.ok().map(|count| count as i64),
    };
    exchange_number(Tag::TcpSendSome, &[&socket.to_le_bytes(), &bytes], act)
}

/// Up to so many bytes: what one receive gives, or all that come before the end.
fn receive(tag: Tag, socket: i64, most: i64, is_once: bool) -> Vec<u8> {
    exchange(tag, &[&socket.to_le_bytes(), &most.to_le_bytes()], || {
        let mut bytes = Vec::new();
        let (Some(socket), Ok(most)) = (Socket::numbered(socket), usize::try_from(most)) else {
            return bytes;
        };
        while bytes.len() < most {
            let piece = LONGEST_PIECE.min(most - bytes.len());
            if !socket.receive(&mut bytes, piece) || is_once {
                break;
            }
        }
        bytes
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_recv_all(socket: i64) -> OwnedText {
    let bytes = receive(Tag::TcpRecvAll, socket, LONGEST_TEXT as i64, false);
    crate::text::before_nul(&bytes).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_recv_bin(socket: i64, count: i64) -> OwnedList {
    let bytes = receive(Tag::TcpRecvBin, socket, count, false);
    let padded = |position| bytes.get(position).map_or(0, |&byte: &u8| i64::from(byte));
    OwnedList::of_words((0..count.max(0) as usize).map(padded))
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_recv_some(socket: i64, most: i64) -> OwnedList {
    OwnedList::of_bytes(&receive(Tag::TcpRecvSome, socket, most, true))
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_recv_some_u8(socket: i64, most: i64) -> OwnedList {
    OwnedList::of_u8(&receive(Tag::TcpRecvSome, socket, most, true))
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_deadline(socket: i64, milliseconds: i64) -> bool {
    let arguments = [&socket.to_le_bytes()[..], &milliseconds.to_le_bytes()];
    let answer = gate::aside(Tag::TcpDeadline, &arguments, || {
        let deadline = match milliseconds {
            0 => Time::NEVER,
            _ => Time::after(milliseconds),
        };
        let set = Socket::numbered(socket).map(|socket| socket.set_deadline(deadline));
        pack_number(set.is_some().into()).to_vec()
    });
    unpack_number(&answer) != 0
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_poll(sockets: Ints, wants: Ints, milliseconds: i64) -> OwnedList {
    streams::flush();
    let arguments = [
        sockets.stored(),
        wants.stored(),
        &milliseconds.to_le_bytes(),
    ];
    // Most sockets are idle, so the answer lists only the others: a position, and below it the state.
    let answer = gate::aside(Tag::TcpPoll, &arguments, || {
        let states = poll(&sockets, &wants, milliseconds).zip(0u32..);
        let news = states.filter(|&(state, _)| state != 0);
        let pack = |(state, position)| u32::to_le_bytes(position << STATE_BITS | state as u32);
        news.flat_map(pack).collect()
    });
    let words = answer.as_chunks().0.iter();
    let mut news = words.map(|&word| u32::from_le_bytes(word)).peekable();
    OwnedList::of_words((0..sockets.len()).map(|position| {
        let word = news.next_if(|word| (word >> STATE_BITS) as usize == position);
        word.map_or(0, |word| i64::from(word % (1 << STATE_BITS)))
    }))
}

/// The state of each socket, once one has any or the time is up.
fn poll(numbers: &[i64], wants: &[i64], milliseconds: i64) -> impl Iterator<Item = i64> {
    let mut end = match milliseconds {
        0.. => Time::after(milliseconds),
        _ => Time::NEVER,
    };
    let mut watched = Vec::with_capacity(numbers.len());
    for (position, &number) in numbers.iter().enumerate() {
        let socket = Socket::numbered(number);
        end = end.min(socket.map_or_else(Time::now, |socket| socket.deadline));
        watched.push(watch(socket, wants.get(position).map_or(0, |&it| it)));
    }
    socket::wait_for_any(&mut watched, end);
    let now = Time::now();
    let state = move |(&number, watched)| match Socket::numbered(number) {
        Some(socket) if socket.deadline <= now => readiness(watched) | OVERDUE,
        Some(_) => readiness(watched),
        None => NO_SOCKET,
    };
    numbers.iter().zip(watched).map(state)
}

fn watch(socket: Option<Socket>, wants: i64) -> libc::pollfd {
    let event_for = |want, event| if wants & want != 0 { event } else { 0 };
    let events = event_for(READABLE, libc::POLLIN) | event_for(WRITABLE, libc::POLLOUT);
    libc::pollfd {
        // The kernel would report a broken socket of which nothing is wanted. It skips a negative one.
        fd: socket.filter(|_| events != 0).map_or(-1, |it| it.file),
        events,
        revents: 0,
    }
}

/// A broken socket is ready for all that is wanted, since the attempt then fails without waiting.
fn readiness(watched: libc::pollfd) -> i64 {
    let is_broken = watched.revents & (libc::POLLERR | libc::POLLHUP) != 0;
    let events = if is_broken {
        watched.events
    } else {
        watched.revents
    };
    let state_for = |event, state| if events & event != 0 { state } else { 0 };
    state_for(libc::POLLIN, READABLE) | state_for(libc::POLLOUT, WRITABLE)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_shutdown(socket: i64) -> bool {
    exchange_truth(Tag::TcpShutdown, socket, &[], Socket::end_sending)
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_peer(socket: i64) -> OwnedList {
    OwnedList::of_bytes(&exchange(Tag::TcpPeer, &[&socket.to_le_bytes()], || {
        let Some(peer) = Socket::numbered(socket).and_then(Socket::peer_address) else {
            return Vec::new();
        };
        let described =
            |host: &[u8]| [&[host.len() as u8], host, &peer.port().to_be_bytes()].concat();
        match peer.ip().to_canonical() {
            IpAddr::V4(host) => described(&host.octets()),
            IpAddr::V6(host) => described(&host.octets()),
        }
    }))
}

#[unsafe(no_mangle)]
extern "C" fn resid_tcp_close(socket: i64) -> bool {
    exchange_truth(Tag::TcpClose, socket, &[], Socket::close)
}
