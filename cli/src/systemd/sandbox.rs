//! Which files a unit's settings hide from it, as systemd.exec(5) describes them.

use std::path::Path;

use super::Unit;

/// A path in the unit's view, the property that puts something there, and whether that is the host's own.
type Mount<'a> = (&'a Path, &'static str, bool);

impl Unit {
    fn mounts(&self) -> Vec<Mount<'_>> {
        let items =
            |property| self.words(property).map(|item| item.trim_start_matches(['-', '+']).split(':'));
        let mut mounts = Vec::new();
        for property in ["BindPaths", "BindReadOnlyPaths", "MountImages"] {
            for mut item in items(property) {
                let source = Path::new(item.next().unwrap_or_default());
                let target = item.next().map_or(source, Path::new);
                mounts.push((target, property, source == target));
            }
        }
        for property in ["TemporaryFileSystem", "InaccessiblePaths"] {
            mounts.extend(
                items(property).filter_map(|mut item| Some((Path::new(item.next()?), property, false))),
            );
        }
        for (property, paths) in [("ProtectHome", ["/home", "/root"]), ("PrivateTmp", ["/tmp", "/var/tmp"])] {
            if !["", "no", "read-only"].contains(&self.value(property)) {
                mounts.extend(paths.map(|path| (Path::new(path), property, false)));
            }
        }
        mounts
    }

    /// The property by which the unit finds nothing at `file`, or another file than the host has there.
    pub fn what_hides(&self, file: &Path) -> Option<&'static str> {
        let root =
            ["RootDirectory", "RootImage"].into_iter().find(|&property| !self.value(property).is_empty());
        let mut mounts = self.mounts();
        // A link can make either name the one that matters.
        let holds = |path: &Path| {
            file.starts_with(path) || path.canonicalize().is_ok_and(|real| file.starts_with(real))
        };
        mounts.retain(|(path, ..)| path.is_absolute() && holds(path));
        // The deepest mount wins, except that nothing shows below an inaccessible path.
        let top = mounts
            .into_iter()
            .max_by_key(|&(path, property, _)| (property == "InaccessiblePaths", path.components().count()));
        root.or(top.and_then(|(_, property, is_hosts)| (!is_hosts).then_some(property)))
    }
}

#[cfg(test)]
mod tests {
    use super::Unit;

    #[test]
    fn the_deepest_mount_decides() {
        let (hidden, own) = ("TemporaryFileSystem=/a:ro\nBindReadOnlyPaths=", "/a/ssl/own.cnf");
        for (properties, culprit) in [
            ("RootDirectory=\nProtectHome=yes\nInaccessiblePaths=-/a/ss /b".into(), None),
            (format!("{hidden}/a/ssl:/a/ssl:rbind"), None),
            (format!("{hidden}/b:/b:rbind -{own}:{own}:rbind"), None),
            (format!("{hidden}/a/ssl/openssl.cnf:/a/ssl/openssl.cnf:rbind"), Some("TemporaryFileSystem")),
            ("BindPaths=/b:/a/ssl:rbind".into(), Some("BindPaths")),
            ("InaccessiblePaths=/b -+/a\nBindPaths=/a/ssl:/a/ssl:rbind".into(), Some("InaccessiblePaths")),
            ("RootImage=/b.raw".into(), Some("RootImage")),
        ] {
            assert_eq!(Unit(String::clone(&properties)).what_hides(own.as_ref()), culprit, "{properties}");
        }
    }
}
