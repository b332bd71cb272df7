//! Keeps the memory that the process holds close to what it uses.

/// glibc gives each thread a heap of its own, which keeps what was freed in it. Work that wanders
/// over a pool of threads, as indexing does, would take twice the memory.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc's allocator has no safe interface")]
pub fn share_among_threads() {
    // SAFETY: the call takes two numbers, and may be made at any time.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn share_among_threads() {}
