//! Prepares both sets of rules in the parent, and applies them in the child before it executes.

mod file_rules;
mod system_calls;

use std::{
    io,
    os::fd::{AsRawFd, OwnedFd},
    sync::LazyLock,
};

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetStatus};
use tokio::process::Command;

use super::Confinement;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Whether this kernel really enforces both Landlock and seccomp, and if not, why.
pub fn probe() -> Result<(), String> {
    static RESULT: LazyLock<Result<(), String>> = LazyLock::new(|| {
        // Rules cannot be lifted, so they are tried on a thread that then ends.
        match std::thread::spawn(confine_this_thread).join() {
            Ok(result) => result.map_err(|error| error.to_string()),
            Err(_) => Err("the probe panicked".to_owned()),
        }
    });
    RESULT.clone()
}

fn confine_this_thread() -> Result<(), Failure> {
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V1))?
        .create()?
        .restrict_self()?;
    // The crate reports success even where it enforces nothing.
    if status.ruleset == RulesetStatus::NotEnforced {
        return Err("this kernel has no Landlock".into());
    }
    seccompiler::apply_filter(&system_calls::filter(false)?)?;
    Ok(())
}

/// Takes all files and sockets from this thread and from those that it starts, as far as the
/// kernel can. What is already open stays so.
pub fn shut_in() {
    let _ = file_rules::forbid_all();
    if let Ok(filter) = system_calls::filter(false) {
        let _ = seccompiler::apply_filter(&filter);
    }
}

/// Makes the command start confined, or not at all.
#[expect(unsafe_code, reason = "the only way to act between fork and exec")]
pub fn confine(command: &mut Command, confinement: &Confinement) -> io::Result<()> {
    let filter = system_calls::filter(confinement.network).map_err(io::Error::other)?;
    let ruleset = file_rules::ruleset(confinement).map_err(io::Error::other)?;
    let restrict = move || {
        // This also sets no_new_privs, which Landlock needs.
        seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error())?;
        match &ruleset {
            Some(ruleset) => enforce(ruleset),
            None => Ok(()),
        }
    };
    // SAFETY: the hook makes only system calls, on data prepared above.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}

#[expect(
    unsafe_code,
    reason = "a bare system call is all that may run after a fork"
)]
fn enforce(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: the descriptor is open, and the call takes no pointers.
    let result = unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) };
    if result != 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
