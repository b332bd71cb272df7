//! Confines a command: Landlock for files, and seccomp for the sockets that Landlock leaves open.

use std::path::PathBuf;

pub use imp::{confine, probe};

#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "there is nothing to enforce it")
)]
pub struct Confinement {
    /// None leaves files unconfined.
    pub writable: Option<Vec<PathBuf>>,
    pub readable: PathBuf,
    /// Stay unreadable even if they lie in a system folder.
    pub private: Vec<PathBuf>,
    pub network: bool,
}

#[cfg(not(target_os = "linux"))]
mod imp {
    const WHY: &str = "only Linux has Landlock";

    pub fn probe() -> Result<(), String> {
        Err(WHY.to_owned())
    }

    pub fn confine(_: &mut tokio::process::Command, _: &super::Confinement) -> std::io::Result<()> {
        Err(std::io::Error::other(WHY))
    }
}

#[cfg(target_os = "linux")]
mod imp {
    use std::{
        collections::BTreeMap,
        io,
        os::fd::{AsRawFd, OwnedFd},
        path::{Path, PathBuf},
        sync::LazyLock,
    };

    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
        path_beneath_rules,
    };
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };

    use super::Confinement;
    use crate::util::files;

    type Failure = Box<dyn std::error::Error + Send + Sync>;

    /// Older kernels enforce the part that they know.
    const NEWEST: ABI = ABI::V6;
    const SYSTEM: [&str; 11] = [
        "/bin",
        "/sbin",
        "/usr",
        "/lib",
        "/lib32",
        "/lib64",
        "/etc",
        "/opt",
        "/nix/store",
        "/run/systemd/resolve",
        "/run/current-system",
    ];
    const HARMLESS: [&str; 7] = [
        "/dev/zero",
        "/dev/random",
        "/dev/urandom",
        "/proc/cpuinfo",
        "/proc/meminfo",
        "/proc/loadavg",
        "/proc/uptime",
    ];

    /// Whether this kernel really enforces both. The crate reports success even where it enforces nothing.
    pub fn probe() -> Result<(), String> {
        static RESULT: LazyLock<Result<(), String>> = LazyLock::new(|| {
            let on_this_thread = || -> Result<(), Failure> {
                let status = Ruleset::default()
                    .handle_access(AccessFs::from_all(ABI::V1))?
                    .create()?
                    .restrict_self()?;
                if status.ruleset == RulesetStatus::NotEnforced {
                    return Err("this kernel has no Landlock".into());
                }
                Ok(seccompiler::apply_filter(&system_calls(false)?)?)
            };
            std::thread::spawn(on_this_thread)
                .join()
                .unwrap_or_else(|_| Err("the probe panicked".into()))
                .map_err(|error| error.to_string())
        });
        RESULT.clone()
    }

    #[expect(unsafe_code, reason = "the only way to act between fork and exec")]
    pub fn confine(
        command: &mut tokio::process::Command,
        confinement: &Confinement,
    ) -> io::Result<()> {
        let filter = system_calls(confinement.network).map_err(io::Error::other)?;
        let ruleset = confinement
            .writable
            .as_ref()
            .map(|writable| paths(writable, confinement))
            .transpose()
            .map_err(io::Error::other)?;
        let restrict = move || {
            // This also sets no_new_privs, which Landlock needs.
            seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())?;
            // SAFETY: the descriptor is open, and the call takes no pointers.
            let failed = |ruleset: &OwnedFd| unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) } != 0;
            if ruleset.as_ref().is_some_and(failed) {
                Err(io::Error::last_os_error())
            } else {
                Ok(())
            }
        };
        // SAFETY: the hook makes only system calls, on data prepared above.
        unsafe { command.pre_exec(restrict) };
        Ok(())
    }

    fn paths(writable: &[PathBuf], confinement: &Confinement) -> Result<OwnedFd, Failure> {
        let system = SYSTEM
            .iter()
            .flat_map(|folder| without(&files::real_path(Path::new(folder)), &confinement.private));
        let readable = system
            .chain(HARMLESS.map(PathBuf::from))
            .chain([confinement.readable.clone()]);
        let ruleset = Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST))?
            .scope(Scope::from_all(NEWEST))?
            .create()?;
        let ruleset =
            ruleset.add_rules(path_beneath_rules(readable, AccessFs::from_read(NEWEST)))?;
        let writing = AccessFs::from_all(NEWEST) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        let ruleset = ruleset.add_rules(path_beneath_rules(
            writable
                .iter()
                .map(PathBuf::as_path)
                .chain([Path::new("/dev/null")]),
            writing,
        ))?;
        Option::from(ruleset).ok_or_else(|| "Landlock is not available".into())
    }

    /// Landlock cannot make exceptions, so a folder that holds something private is allowed entry by entry.
    fn without(path: &Path, private: &[PathBuf]) -> Vec<PathBuf> {
        if private.iter().any(|private| private == path) {
            Vec::new()
        } else if private.iter().any(|private| private.starts_with(path)) {
            files::entries(path)
                .iter()
                .filter(|entry| !entry.is_symlink())
                .flat_map(|entry| without(entry, private))
                .collect()
        } else {
            vec![path.to_owned()]
        }
    }

    fn system_calls(network: bool) -> Result<BpfProgram, Failure> {
        let argument = |index, operator, value: i32| {
            SeccompCondition::new(
                index,
                SeccompCmpArgLen::Dword,
                operator,
                value.unsigned_abs().into(),
            )
        };
        // Unix sockets stay shut even with the network on: Docker's and the desktop's are ways out.
        let other_families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK]
            .map(|family| argument(0, SeccompCmpOp::Ne, family));
        let sockets = if network {
            vec![SeccompRule::new(
                other_families.into_iter().collect::<Result<_, _>>()?,
            )?]
        } else {
            Vec::new()
        };
        let datagram_pair = SeccompRule::new(vec![argument(
            1,
            SeccompCmpOp::MaskedEq(0xe),
            libc::SOCK_DGRAM,
        )?])?;
        let mut denied = BTreeMap::from([
            (libc::SYS_socket, sockets),
            (libc::SYS_socketpair, vec![datagram_pair]),
        ]);
        // The first two would let a process leave the group that is killed at the end.
        let never = [
            libc::SYS_setsid,
            libc::SYS_setpgid,
            libc::SYS_io_uring_setup,
            libc::SYS_ptrace,
            libc::SYS_process_vm_readv,
            libc::SYS_process_vm_writev,
        ];
        let as_root = [
            libc::SYS_bpf,
            libc::SYS_init_module,
            libc::SYS_finit_module,
            libc::SYS_reboot,
            libc::SYS_open_by_handle_at,
            libc::SYS_keyctl,
        ];
        denied.extend(
            never
                .into_iter()
                .chain(as_root)
                .map(|call| (call, Vec::new())),
        );
        if cfg!(target_arch = "x86_64") {
            // The x32 interface has the same calls under other numbers.
            denied.extend(
                denied
                    .clone()
                    .into_keys()
                    .map(|call| (call | 0x4000_0000, Vec::new())),
            );
        }
        let refuse = SeccompAction::Errno(libc::EPERM.unsigned_abs());
        Ok(SeccompFilter::new(
            denied,
            SeccompAction::Allow,
            refuse,
            std::env::consts::ARCH.try_into()?,
        )?
        .try_into()?)
    }
}
