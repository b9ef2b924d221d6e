//! Runs one topic of the C client against stock and against powm, and compares what it prints.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use similar::TextDiff;

use crate::support::{Fallback, OpenSsl, Operation, Sandbox, Work, compile};

pub fn client(openssl: &OpenSsl) -> PathBuf {
    compile(openssl, "client", &["common", "topics"])
}

/// What stock printed.
pub struct Transcript<'a> {
    sandbox: &'a Sandbox,
    program: PathBuf,
    topic: &'a str,
    pub text: String,
}

impl<'a> Transcript<'a> {
    /// `command` runs `program`.
    pub fn record_by(sandbox: &'a Sandbox, command: &mut Command, topic: &'a str) -> Self {
        let (printed, work) = sandbox.run(command.arg(topic));
        work.assert_idle("stock");
        assert!(printed.stdout.ends_with("end: status 1\n"), "{topic} ended early or left errors behind");
        Self { sandbox, program: command.get_program().into(), topic, text: printed.stdout }
    }

    pub fn record(sandbox: &'a Sandbox, openssl: &OpenSsl, topic: &'a str) -> Self {
        Self::record_by(sandbox, &mut sandbox.stock(client(openssl)), topic)
    }

    /// For an unchanged sandbox. All have the same keys, so the tests of a topic share one recording.
    pub fn shared(sandbox: &'a Sandbox, openssl: &OpenSsl, topic: &'a str) -> Self {
        static TEXTS: Mutex<BTreeMap<String, Arc<OnceLock<String>>>> = Mutex::new(BTreeMap::new());
        let once = TEXTS.lock().unwrap().entry(format!("{openssl} {topic}")).or_default().clone();
        let text = once.get_or_init(|| Self::record(sandbox, openssl, topic).text).clone();
        Self { sandbox, program: client(openssl), topic, text }
    }

    /// Runs the topic through a command that ends in the client, and requires stock's transcript.
    pub fn repeat(&self, command: &mut Command) -> Work {
        let (printed, work) = self.sandbox.run(command.arg(self.topic));
        if printed.stdout != self.text {
            let diff = TextDiff::from_lines(&self.text, &printed.stdout);
            panic!("{command:?}\n{}", diff.unified_diff().context_radius(8).header("stock", "powm"));
        }
        assert_eq!(printed.stderr, "", "{command:?}");
        work
    }

    /// The same, with the client checking each step's counters. powm must do some of each operation.
    pub fn repeat_counted(&self, command: &mut Command, operations: &[Operation]) -> Work {
        let work = self.repeat(command.env("EXPECT_POWM", "1"));
        assert!(operations.iter().all(|&operation| work.accelerated(operation) > 0), "{command:?}: {work}");
        let panics = Operation::ALL.map(|operation| work.fallback(operation, Fallback::Internal));
        assert!(
            panics.iter().all(|&count| count == 0),
            "powm caught a bug of its own in {command:?}: {work}"
        );
        work
    }

    /// The same, under the sandbox's config that loads powm.
    pub fn repeat_accelerated(&self, kernel: Option<&str>, operations: &[Operation]) {
        let mut command = self.sandbox.with_powm(&self.program);
        let work =
            self.repeat_counted(command.envs(kernel.map(|kernel| ("POWM_KERNEL", kernel))), operations);
        assert!(kernel.is_none() || work.kernel().as_deref() == kernel, "another kernel ran in {command:?}");
    }
}
