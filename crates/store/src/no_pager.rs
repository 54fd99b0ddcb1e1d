//! Stands in for the pager where the system alone decides which mapped pages stay resident.

pub(crate) const CHUNK: usize = 2 << 20;

#[derive(Debug, Default)]
pub(crate) struct Window;

pub(crate) struct Guard;

impl Window {
    pub fn resize(&self, _: u64) {}

    pub fn claim_faults(&self) {}

    /// # Safety
    /// As for the real pager.
    #[allow(unsafe_code)]
    pub unsafe fn guard(&self, _: &[u8], _: bool) -> Guard {
        Guard
    }
}
