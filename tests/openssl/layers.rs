//! The shape of the provider's source and the crate's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A directory whose folders are layers, each of which may import only from those after it.
struct Stack {
    directory: &'static str,
    /// How a path to one of its layers starts.
    prefix: &'static str,
    layers: &'static [&'static str],
}

const PROVIDER: Stack = Stack {
    directory: "provider/src",
    prefix: "crate::",
    layers: &["load", "hooks", "accelerate", "openssl", "base"],
};
const CRATE: Stack = Stack { directory: "src", prefix: "crate::", layers: &["api", "algorithm", "kernel"] };
const KERNEL: Stack = Stack {
    directory: "src/kernel",
    prefix: "crate::kernel::",
    layers: &["modulus", "select", "multipliers", "words", "cpu"],
};

/// The code of each file of a layer, without comments and tests, by its path there without `.rs`.
fn modules(stack: &Stack, layer: &str) -> BTreeMap<String, String> {
    let folder = fs::canonicalize(format!("{ROOT}/{}/{layer}", stack.directory)).unwrap();
    let read = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.split("\nmod tests {").next().unwrap().lines();
        let code: Vec<_> = lines.map(|line| line.split("//").next().unwrap()).collect();
        (path.strip_prefix(&folder).unwrap().with_extension("").display().to_string(), code.join("\n"))
    };
    let all = glob::glob(&format!("{}/**/*.rs", folder.display())).unwrap().flatten().map(read);
    let modules: BTreeMap<_, _> = all.filter(|(name, _)| !name.contains("tests")).collect();
    assert!(modules.len() > 2, "{layer}");
    modules
}

/// The words of each path or `use` list that starts with `root`.
fn named_after<'a>(root: &str, code: &'a str) -> BTreeSet<&'a str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let path = |rest: &'a str| match rest.starts_with('{') {
        true => rest.split(';').next().unwrap(),
        false => rest.split(|c| !is_word(c)).next().unwrap(),
    };
    code.split(root).skip(1).flat_map(|rest| path(rest).split(|c| !is_word(c))).collect()
}

#[test]
fn a_layer_imports_only_from_those_below_it() {
    for stack in [PROVIDER, CRATE, KERNEL] {
        let folders = glob::glob(&format!("{ROOT}/{}/*/", stack.directory)).unwrap().count();
        assert_eq!(folders, stack.layers.len());
        let mut imports = 0;
        for (depth, layer) in stack.layers.iter().enumerate() {
            for (name, code) in modules(&stack, layer) {
                let named = named_after(stack.prefix, &code);
                assert!(!code.contains("super::super"), "{layer}/{name}.rs");
                assert!(name != "mod" || !code.contains("super::"), "{layer}/mod.rs");
                assert!(
                    stack.layers[..depth].iter().all(|above| !named.contains(above)),
                    "{layer}/{name}.rs: {named:?}"
                );
                imports += named.len();
            }
        }
        assert!(imports > 0);
    }
}

#[test]
fn the_kernel_names_the_layer_of_each_import_and_has_no_cargo_feature() {
    for layer in KERNEL.layers {
        for (name, code) in modules(&KERNEL, layer) {
            // What `kernel/mod.rs` exports again could come from any layer.
            for path in code.split(KERNEL.prefix).skip(1) {
                let starts = |path: &str| KERNEL.layers.iter().any(|layer| path.trim().starts_with(layer));
                let list = path.strip_prefix('{').map(|list| list.split('}').next().unwrap());
                assert!(list.map_or(starts(path), |list| list.split(',').all(starts)), "{layer}/{name}.rs");
            }
            assert!(!code.replace("target_feature", "").contains("feature = "), "{layer}/{name}.rs");
        }
    }
}

#[test]
fn no_files_of_a_providers_layer_import_each_other_in_a_circle() {
    for layer in PROVIDER.layers {
        let mut left = modules(&PROVIDER, layer);
        left.remove("mod");
        while !left.is_empty() {
            let is_leaf =
                |code: &String| named_after("super::", code).iter().all(|&name| !left.contains_key(name));
            let leaf = left.iter().find(|(_, code)| is_leaf(code)).map(|(name, _)| name.clone());
            left.remove(&leaf.unwrap_or_else(|| panic!("a circle in {layer}, among {:?}", left.keys())));
        }
    }
}

#[test]
fn the_rsa_dsa_and_dh_logic_is_safe_rust() {
    assert!(modules(&PROVIDER, "accelerate")["mod"].contains("#![forbid(unsafe_code)]"));
}
