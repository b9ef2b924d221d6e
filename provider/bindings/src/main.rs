//! Prints `provider/src/openssl/sys/bindings.rs`, given the include directory of OpenSSL 3.5:
//!
//! ```text
//! cargo run -p powm-bindings -- PREFIX/include > provider/src/openssl/sys/bindings.rs
//! ```
//!
//! The module needs every function that is listed here, so each must exist from 3.0 to 4.x.

use std::error::Error;

const HEADERS: &str = "core_dispatch dh dsa err objects provider rsa";

const FUNCTIONS: &str = "
    ERR_(set|pop_to)_mark  OPENSSL_(init_crypto|version_(major|minor))  OSSL_LIB_CTX_(new|free)
    OSSL_PROVIDER_(load|query_operation|unload)
    BN_(bn2lebinpad|clear_bit|clear_free|cmp|dup|get_flags|is_(bit_set|negative|odd|word)|lebin2bn|num_bits)
    BN_mod_exp2?_mont
    (RSA|DSA|DH)_meth_(dup|free|set_bn_mod_exp)  (RSA|DSA)_meth_set_mod_exp
    RSA_meth_set_(finish|priv_enc|pub_dec)  RSA_padding_(add|check)_PKCS1_type_1  RSA_test_flags
    RSA_(PKCS1_OpenSSL|new|free|[gs]et_method|get_version|get0_(n|e|d|p|q|dmp1|dmq1|iqmp))
    RSA_(get_multi_prime_extra_count|get0_multi_prime_(factors|crt_params))
    RSA_set0_(key|factors|crt_params|multi_prime_params)
    DSA_(OpenSSL|get0_q)  DH_(OpenSSL|get0_([pqg]|pub_key)|get_nid|get_length|new|free|set0_(pqg|key))";

const TYPES: &str = "
    OSSL_FUNC_core_(get_(libctx|params)|set_error_mark|pop_error_to_mark)_fn  OSSL_FUNC_keymgmt_validate_fn
    OSSL_FUNC_provider_((de)?register_child_cb|free|get(table)?_params|teardown)_fn";

const CONSTANTS: &str = "
    OSSL_FUNC_CORE_(GET_(LIBCTX|PARAMS)|SET_ERROR_MARK|POP_ERROR_TO_MARK)  OSSL_FUNC_KEYMGMT_VALIDATE
    OSSL_FUNC_PROVIDER_((DE)?REGISTER_CHILD_CB|FREE|GET(TABLE)?_PARAMS|TEARDOWN)
    OSSL_OP_KEYMGMT  OSSL_KEYMGMT_(SELECT_PUBLIC_KEY|VALIDATE_QUICK_CHECK)
    OSSL_PARAM_((UNSIGNED_)?INTEGER|UTF8_PTR)  BN_FLG_CONSTTIME  NID_undef  RSA_ASN1_VERSION_MULTI
    RSA_(NO|PKCS1)_PADDING  RSA_PKCS1_PADDING_SIZE  RSA_FLAG_(CACHE_(PUBLIC|PRIVATE)|TYPE_MASK)
    OPENSSL_RSA_(SMALL_MODULUS|MAX_PUBEXP)_BITS
    OPENSSL_(RSA|DH)_MAX_MODULUS_BITS";

fn pattern(list: &str) -> String {
    list.split_whitespace().collect::<Vec<_>>().join("|")
}

fn main() -> Result<(), Box<dyn Error>> {
    let include = std::env::args().nth(1).ok_or("give the include directory of OpenSSL 3.5")?;
    let header: String =
        HEADERS.split(' ').map(|name| ["#include <openssl/", name, ".h>\n"].concat()).collect();
    let bindings = bindgen::builder()
        .header_contents("abi.h", &header)
        .clang_args(["-I", &include])
        .allowlist_function(pattern(FUNCTIONS))
        .allowlist_type(pattern(TYPES))
        .allowlist_var(pattern(CONSTANTS))
        .default_macro_constant_type(bindgen::MacroTypeVariation::Signed)
        .ctypes_prefix("ffi")
        .generate_comments(false)
        .layout_tests(false)
        .merge_extern_blocks(true)
        .generate()?;
    // The module links no libcrypto: this macro turns each declaration into a call through a table.
    print!("{}", bindings.to_string().replace("unsafe extern \"C\" {", "host_functions! {"));
    Ok(())
}
