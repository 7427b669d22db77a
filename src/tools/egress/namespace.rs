//! Creates listening sockets inside the network namespace of a sandbox that is starting.
//!
//! A socket stays in the namespace where it was created. The user who created a user namespace
//! may enter it without privileges, but only from a single-threaded process, so a short-lived
//! child creates each socket and passes it back with `SCM_RIGHTS`.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, PipeReader, PipeWriter};
use std::mem::MaybeUninit;
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixDatagram;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType,
};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;
use tokio::net::unix::pipe;
use tokio::process::Command;

use crate::tools::process;

const LISTEN_BACKLOG: i32 = 1024;

/// The sandboxed command does not start until this value is dropped.
pub struct StartupBarrier {
    info_reader: PipeReader,
    _block_writer: PipeWriter,
}

/// The JSON object that bubblewrap writes to `--info-fd`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct SandboxInfo {
    child_pid: u32,
    net_namespace: u64,
}

impl StartupBarrier {
    /// Adds its options to `bubblewrap`, which must not have its `--` argument yet.
    pub fn attach_to(bubblewrap: &mut Command) -> io::Result<Self> {
        let ((info_reader, info_writer), (block_reader, block_writer)) = (io::pipe()?, io::pipe()?);
        bubblewrap.arg("--info-fd").arg(info_writer.as_raw_fd().to_string());
        bubblewrap.arg("--block-fd").arg(block_reader.as_raw_fd().to_string());
        let inherit_pipes = move || {
            fcntl_setfd(&info_writer, FdFlags::empty())?;
            Ok(fcntl_setfd(&block_reader, FdFlags::empty())?)
        };
        // SAFETY: the closure only makes system calls; it neither allocates nor takes a lock.
        unsafe { bubblewrap.pre_exec(inherit_pipes) };
        Ok(Self { info_reader, _block_writer: block_writer })
    }

    /// Waits until bubblewrap has created the network namespace, and opens it.
    pub(super) async fn open_namespace(&self) -> io::Result<File> {
        let receiver = pipe::Receiver::from_owned_fd(self.info_reader.try_clone()?.into())?;
        let mut json = Vec::new();
        BufReader::new(receiver).read_until(b'}', &mut json).await?;
        let info: SandboxInfo = serde_json::from_slice(&json)?;
        let namespace = File::open(format!("/proc/{}/ns/net", info.child_pid))?;
        if namespace.metadata()?.ino() != info.net_namespace {
            return Err(io::Error::other("the sandbox exited, and its process id was reused"));
        }
        Ok(namespace)
    }
}

pub(super) async fn bind_listener(
    namespace: &File,
    address: SocketAddr,
) -> io::Result<TcpListener> {
    let (network_namespace, user_namespace) = (namespace.try_clone()?, open_owner(namespace)?);
    let (receiver, sender) = UnixDatagram::pair()?;
    let create_listener = move || {
        move_into_link_name_space(user_namespace.as_fd(), Some(LinkNameSpaceType::User))?;
        move_into_link_name_space(network_namespace.as_fd(), Some(LinkNameSpaceType::Network))?;
        let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
        let socket = net::socket_with(family, SocketType::STREAM, SocketFlags::NONBLOCK, None)?;
        if address.is_ipv6() {
            net::sockopt::set_ipv6_v6only(&socket, true)?;
        }
        net::bind(&socket, &address)?;
        net::listen(&socket, LISTEN_BACKLOG)?;
        send_descriptor(&sender, &socket)
    };
    let mut child = process::command("/bin/true");
    // SAFETY: the closure only makes system calls; it neither allocates nor takes a lock.
    unsafe { child.pre_exec(create_listener) };
    child.status().await?;
    TcpListener::from_std(receive_descriptor(&receiver)?.into())
}

/// The user namespace that owns `namespace`. The sandbox's own is nested inside it.
fn open_owner(namespace: &File) -> io::Result<OwnedFd> {
    // SAFETY: `NS_GET_USERNS` takes no argument and accesses no memory of this process.
    match unsafe { libc::ioctl(namespace.as_raw_fd(), libc::NS_GET_USERNS) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the call returned a new descriptor, which nothing else owns.
        descriptor => Ok(unsafe { OwnedFd::from_raw_fd(descriptor) }),
    }
}

fn send_descriptor(sender: &UnixDatagram, descriptor: &OwnedFd) -> io::Result<()> {
    let descriptors = [descriptor.as_fd()];
    let mut buffer = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut buffer);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(sender, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

fn receive_descriptor(receiver: &UnixDatagram) -> io::Result<OwnedFd> {
    let mut buffer = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut buffer);
    let flags = RecvFlags::CMSG_CLOEXEC | RecvFlags::DONTWAIT;
    net::recvmsg(receiver, &mut [IoSliceMut::new(&mut [0])], &mut control, flags)?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.ok_or_else(|| io::Error::other("the child process passed no socket"))
}
