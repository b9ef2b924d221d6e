//! The status in Prometheus's text format. The names and labels are public.

use anyhow::Result;
use prometheus::{IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder};

use super::{Status, Subject, work::Work};

pub fn text(status: &Status, service: Option<String>) -> Result<String> {
    let registry = Registry::new_custom(None, service.map(|name| [("service".into(), name)].into()))?;
    // A file of counters cannot tell whether any program still has powm.
    if !matches!(&status.subject, Subject::Work(Work { processes: None, .. })) {
        let active = IntGaugeVec::new(Opts::new("powm_active", "Whether powm is active."), &["kernel"])?;
        let kernel = status.kernel.as_deref().unwrap_or_default();
        active.with_label_values(&[kernel]).set((status.active == Some(true)).into());
        registry.register(Box::new(active))?;
    }

    if let Subject::Work(work) = &status.subject {
        if work.processes.is_some() {
            let help = "Whether a restart would give the processes another module, or add or remove powm.";
            let due = IntGaugeVec::new(Opts::new("powm_restart_due", help), &["version"])?;
            due.with_label_values(&[work.version.as_deref().unwrap_or_default()])
                .set(work.restart_due.is_some().into());
            registry.register(Box::new(due))?;
        }
        let counter = |name: &str, help: &str, labels: &[&str]| -> Result<_> {
            let counter = IntCounterVec::new(Opts::new(name, help), labels)?;
            registry.register(Box::new(counter.clone()))?;
            Ok(counter)
        };
        let accelerated = counter("powm_accelerated_total", "Operations that powm did.", &["operation"])?;
        let fallback =
            counter("powm_fallback_total", "Operations left to stock OpenSSL.", &["operation", "reason"])?;
        for (operation, reasons) in &work.fallback_reasons {
            accelerated.with_label_values(&[operation]).inc_by(work.accelerated[operation]);
            reasons
                .iter()
                .for_each(|(reason, &count)| fallback.with_label_values(&[operation, reason]).inc_by(count));
        }
    }
    Ok(TextEncoder::new().encode_to_string(&registry.gather())?)
}
