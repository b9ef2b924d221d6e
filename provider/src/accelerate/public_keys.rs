//! What is kept of public RSA keys. Peers choose these, so a key must earn its place.

use super::moduli::KeptModulus;
use super::state::settings;
use crate::base::budget::Budget;
use crate::base::counts::Declined;
use crate::base::recent::{Held, Recent};
use crate::base::uses::Uses;
use crate::openssl::bignum::Bignum;
use powm::internal::{Burst, Choice, Feature, Guard};
use powm_counts::Fallback;

static BUDGET: Budget = Budget::new(|| 16_000_000);
/// Both are tagged with the address of OpenSSL's modulus. Only the uses of keys that are not kept count.
static KEPT: Recent<KeptModulus, 2048> = Recent::new();
static USES: Uses<2048> = Uses::new();

/// So many uses repay the set-up of any key, and the loss of one that it pushes out.
pub const MANY_USES: u8 = 64;
/// No key takes more.
const MOST_BYTES: usize = 128 << 10;

/// Stock's Montgomery context, which its first operation with a key makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Made,
    /// Stock makes it only if we decline.
    Spared,
}

/// The modulus as it is kept, or `None` if it should be set up for this one power.
///
/// Our set-up is cheaper than stock's. But where that is made all the same, a short or small power takes
/// several uses to repay a second one, and goes to stock until then. The very briefest never repays it.
pub fn earned(
    guard: &Guard,
    n: Bignum,
    e: Bignum,
    context: Context,
) -> Result<Option<Held<'static, KeptModulus>>, Declined> {
    let (bits, is_short, is_spared) = (n.bits(), e.bits() <= 16, context == Context::Spared);
    let is_named = settings().choice != Choice::Auto;
    if !is_named && bits < 768 && is_short {
        return Err(Fallback::NotFaster.into());
    }
    if let Some(kept) = Held::find(&KEPT, n) {
        return Ok(Some(kept));
    }
    let pays_at_once = is_named || !is_short && bits >= 2000;
    let needed = match bits {
        _ if !KEPT.has_place_for(n.address()) || BUDGET.shortfall(MOST_BYTES) > 0 => MANY_USES,
        // On half-width vectors, a kept modulus saves too little to repay itself at once.
        _ if is_named || is_spared || pays_at_once && !Feature::HalfWidth.is_present() => 2,
        1024.. if !is_short => 8,
        _ => MANY_USES,
    };
    let uses = USES.count(n.address(), MANY_USES);
    if uses < needed {
        return if pays_at_once || is_spared && uses == 1 {
            Ok(None)
        } else {
            Err(Fallback::NotFaster.into())
        };
    }
    USES.reset(n.address());
    let new = Held::own(KeptModulus::new(guard, n, Burst::Brief)?)?;
    let cost = (&BUDGET, new.heap_bytes());
    Ok(Some(KEPT.keep(n.address(), new, cost, needed == MANY_USES)))
}

pub fn forget(n: Bignum) {
    KEPT.forget(n.address());
    USES.reset(n.address());
}

pub fn forget_all() {
    KEPT.clear();
}
