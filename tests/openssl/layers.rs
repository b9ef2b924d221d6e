//! The shape of the provider's source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../provider/src");
/// Each may import only from those after it.
const LAYERS: [&str; 5] = ["load", "hooks", "accelerate", "openssl", "base"];

/// The code of each module of a layer, without comments and tests. `mod.rs` is named as the layer.
fn modules(layer: &str) -> BTreeMap<String, String> {
    let read = |path: std::path::PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code =
            text.split("#[cfg(test)]").next().unwrap().lines().map(|line| line.split("//").next().unwrap());
        (path.file_stem().unwrap().to_str().unwrap().to_owned(), code.collect::<Vec<_>>().join("\n"))
    };
    let modules: BTreeMap<_, _> =
        glob::glob(&format!("{SOURCE}/{layer}/*.rs")).unwrap().flatten().map(read).collect();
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
    let folders = glob::glob(&format!("{SOURCE}/*/")).unwrap().count();
    assert_eq!(folders, LAYERS.len());
    let mut imports = 0;
    for (depth, layer) in LAYERS.iter().enumerate() {
        for (name, code) in modules(layer) {
            let named = named_after("crate::", &code);
            assert!(!code.contains("super::super"), "{layer}/{name}.rs");
            assert!(
                LAYERS[..depth].iter().all(|above| !named.contains(above)),
                "{layer}/{name}.rs: {named:?}"
            );
            imports += named.len();
        }
    }
    assert!(imports > 0);
}

#[test]
fn no_files_of_a_layer_import_each_other_in_a_circle() {
    for layer in LAYERS {
        let mut left = modules(layer);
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
    assert!(modules("accelerate")["mod"].contains("#![forbid(unsafe_code)]"));
}
