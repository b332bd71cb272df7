//! The seccomp filter: which system calls a command is refused.

use std::collections::BTreeMap;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::Failure;

const ALWAYS_DENIED: [i64; 12] = [
    // These would let a process leave the group that is killed at the end.
    libc::SYS_setsid,
    libc::SYS_setpgid,
    // These would get around the filter, or into another process.
    libc::SYS_io_uring_setup,
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    // These matter if the bot runs as root.
    libc::SYS_bpf,
    libc::SYS_init_module,
    libc::SYS_finit_module,
    libc::SYS_reboot,
    libc::SYS_open_by_handle_at,
    libc::SYS_keyctl,
];
/// The x32 interface has the same calls, with this bit set in their numbers.
const X32_BIT: i64 = 0x4000_0000;
/// The bits of a socket's type that tell a datagram socket, without flags such as `SOCK_CLOEXEC`.
const DATAGRAM_MASK: u64 = 0xe;
/// A call with no rules is denied whatever its arguments.
const WHATEVER_ITS_ARGUMENTS: Vec<SeccompRule> = Vec::new();

/// Allows every call but those denied here, which fail with `EPERM`.
pub fn filter(network: bool) -> Result<BpfProgram, Failure> {
    let mut denied = BTreeMap::new();
    for call in ALWAYS_DENIED {
        denied.insert(call, WHATEVER_ITS_ARGUMENTS);
    }
    if network {
        denied.insert(libc::SYS_socket, vec![is_not_a_network_socket()?]);
    } else {
        denied.insert(libc::SYS_socket, WHATEVER_ITS_ARGUMENTS);
    }
    denied.insert(libc::SYS_socketpair, vec![is_a_datagram_socket()?]);
    if cfg!(target_arch = "x86_64") {
        for call in denied.clone().into_keys() {
            denied.insert(call | X32_BIT, WHATEVER_ITS_ARGUMENTS);
        }
    }

    let refuse = SeccompAction::Errno(libc::EPERM.unsigned_abs());
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(denied, SeccompAction::Allow, refuse, architecture)?;
    Ok(filter.try_into()?)
}

/// Unix sockets stay shut even with the network on: Docker's and the desktop's are ways out.
fn is_not_a_network_socket() -> Result<SeccompRule, Failure> {
    let mut conditions = Vec::new();
    for family in [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK] {
        conditions.push(argument(0, SeccompCmpOp::Ne, family)?);
    }
    Ok(SeccompRule::new(conditions)?)
}

/// One end of a datagram pair could send to any Unix socket.
fn is_a_datagram_socket() -> Result<SeccompRule, Failure> {
    let condition = argument(1, SeccompCmpOp::MaskedEq(DATAGRAM_MASK), libc::SOCK_DGRAM)?;
    Ok(SeccompRule::new(vec![condition])?)
}

fn argument(index: u8, operator: SeccompCmpOp, value: i32) -> Result<SeccompCondition, Failure> {
    let value = value.unsigned_abs().into();
    Ok(SeccompCondition::new(
        index,
        SeccompCmpArgLen::Dword,
        operator,
        value,
    )?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    #[test]
    fn a_unix_socket_stays_shut_even_with_the_network_on() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("socket");
        let _listener = UnixListener::bind(&path).unwrap();
        assert!(UnixStream::connect(&path).is_ok());

        // A filter binds only the thread that applies it.
        let confined = std::thread::spawn(move || {
            seccompiler::apply_filter(&filter(true).unwrap()).unwrap();
            UnixStream::connect(&path).unwrap_err().raw_os_error()
        });
        assert_eq!(confined.join().unwrap(), Some(libc::EPERM));
    }
}
