//! What lets valgrind check the code that ships, with no build of its own.

/// Marks a value that comes from secrets as public by design. Every use is listed in
/// `docs/security.md`. Outside valgrind it changes nothing.
#[inline(always)]
pub fn declassify(value: u64) -> u64 {
    #[cfg(target_arch = "x86_64")]
    {
        const MAKE_MEM_DEFINED: u64 = 0x4d43_0002;
        let mut value = value;
        let request = [MAKE_MEM_DEFINED, (&raw mut value).expose_provenance() as u64, 8, 0, 0, 0];
        // SAFETY: the rotations add up to two whole turns, which is how valgrind knows a request.
        unsafe {
            std::arch::asm!(
                "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
                in("rax") &request, inout("rdx") 0u64 => _, out("rdi") _,
                options(nostack),
            )
        };
        value
    }
    #[cfg(not(target_arch = "x86_64"))]
    value
}
