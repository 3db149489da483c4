//! Attributes of launches, streams and kernel nodes. All but the cooperative one are hints, which are only kept.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{c_uchar, c_ulonglong};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{hipError_t, hipStream_t};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::Shared;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipLaunchAttributeID {
    hipLaunchAttributeAccessPolicyWindow = 1,
    hipLaunchAttributeCooperative = 2,
    hipLaunchAttributeSynchronizationPolicy = 3,
    hipLaunchAttributePriority = 8,
    hipLaunchAttributeMemSyncDomainMap = 9,
    hipLaunchAttributeMemSyncDomain = 10,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipAccessProperty {
    hipAccessPropertyNormal = 0,
    hipAccessPropertyStreaming = 1,
    hipAccessPropertyPersisting = 2,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipSynchronizationPolicy {
    hipSyncPolicyAuto = 1,
    hipSyncPolicySpin = 2,
    hipSyncPolicyYield = 3,
    hipSyncPolicyBlockingSync = 4,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipLaunchMemSyncDomain {
    hipLaunchMemSyncDomainDefault = 0,
    hipLaunchMemSyncDomainRemote = 1,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipAccessPolicyWindow {
    base_ptr: *mut c_void,
    hitProp: Enum<hipAccessProperty>,
    hitRatio: f32,
    missProp: Enum<hipAccessProperty>,
    num_bytes: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipLaunchMemSyncDomainMap {
    default_: c_uchar,
    remote: c_uchar,
}

#[repr(C)]
pub union hipLaunchAttributeValue {
    pad: [c_char; 64],
    accessPolicyWindow: hipAccessPolicyWindow,
    cooperative: c_int,
    priority: c_int,
    syncPolicy: Enum<hipSynchronizationPolicy>,
    memSyncDomainMap: hipLaunchMemSyncDomainMap,
    memSyncDomain: Enum<hipLaunchMemSyncDomain>,
}

/// A `hipLaunchAttributeValue` as it is kept. An `int` is its first word.
///
/// cbindgen:ignore
pub type Words = [c_int; 16];

/// cbindgen:ignore
#[repr(C, align(8))]
pub struct hipLaunchAttribute {
    id: Enum<hipLaunchAttributeID>,
    padding: c_int,
    value: Words,
}

pub fn is_cooperative(attrs: In<hipLaunchAttribute>, count: c_uint) -> Result<bool> {
    let mut is_cooperative = false;
    for attribute in attrs.list_of("attrs", count as usize)? {
        if attribute.id.get("an attribute's id")? == hipLaunchAttributeID::hipLaunchAttributeCooperative {
            is_cooperative = attribute.value[0] != 0;
        }
    }
    Ok(is_cooperative)
}

/// Reads the bytes of a value that belong to its attribute, since a program sets no others.
pub fn read_value(id: hipLaunchAttributeID, value: In<hipLaunchAttributeValue>) -> Result<Words> {
    let (value, mut words) = (value.untyped(), Words::default());
    match id {
        hipLaunchAttributeID::hipLaunchAttributeAccessPolicyWindow => {
            let hipAccessPolicyWindow { hitProp, hitRatio, missProp, .. } = value.typed().read("value")?;
            hitProp.get("hitProp").and(missProp.get("missProp"))?;
            ensure!((0.0..=1.0).contains(&hitRatio), InvalidValue, "hitRatio is {hitRatio}, but must be from 0 to 1");
            words[..8].copy_from_slice(&value.typed::<[c_int; 8]>().read("value")?);
        }
        hipLaunchAttributeID::hipLaunchAttributeSynchronizationPolicy => {
            words[0] = value.typed::<Enum<hipSynchronizationPolicy>>().read("value")?.get("syncPolicy")? as c_int;
        }
        _ => words[0] = value.typed().read("value")?,
    }
    Ok(words)
}

/// What is kept of a stream beside the back end's own state.
#[derive(Default)]
struct Notes {
    id: Option<u64>,
    attributes: BTreeMap<c_int, Words>,
}

static NOTES: LazyLock<Shared<HashMap<hipStream_t, Notes>>> = LazyLock::new(Shared::default);

fn with_notes<T>(stream: hipStream_t, work: impl FnOnce(&mut Notes) -> T) -> Result<T> {
    current_device()?.stream_options(stream).map(|_| work(NOTES.lock().entry(stream).or_default()))
}

pub fn forget_stream(stream: hipStream_t) {
    NOTES.lock().remove(&stream);
}

fn stream_attribute(attr: Enum<hipLaunchAttributeID>) -> Result<hipLaunchAttributeID> {
    let id = attr.get("attr")?;
    ensure!(id != hipLaunchAttributeID::hipLaunchAttributeCooperative, InvalidValue, "a stream has no {attr}");
    Ok(id)
}

/// Keeps a hint for `hipStreamGetAttribute`. It has no other effect.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamSetAttribute(
    stream: hipStream_t,
    attr: Enum<hipLaunchAttributeID>,
    value: In<hipLaunchAttributeValue>,
) -> hipError_t {
    guard(|| {
        let words = read_value(stream_attribute(attr)?, value)?;
        with_notes(stream, |notes| _ = notes.attributes.insert(attr.number(), words))
    })
}

/// What `hipStreamSetAttribute` was given, or else the default.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetAttribute(
    stream: hipStream_t,
    attr: Enum<hipLaunchAttributeID>,
    value_out: Out<hipLaunchAttributeValue>,
) -> hipError_t {
    use hipLaunchAttributeID::{hipLaunchAttributePriority, hipLaunchAttributeSynchronizationPolicy};
    guard(|| {
        let mut default = Words::default();
        default[0] = match stream_attribute(attr)? {
            hipLaunchAttributeSynchronizationPolicy => hipSynchronizationPolicy::hipSyncPolicyAuto as c_int,
            hipLaunchAttributePriority => current_device()?.stream_options(stream)?.priority,
            _ => 0,
        };
        let words = with_notes(stream, |notes| notes.attributes.get(&attr.number()).copied())?;
        value_out.cast().write("value_out", words.unwrap_or(default))
    })
}

/// Gives one stream the attributes of another.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamCopyAttributes(dst: hipStream_t, src: hipStream_t) -> hipError_t {
    guard(|| {
        let attributes = with_notes(src, |notes| notes.attributes.clone())?;
        with_notes(dst, |notes| notes.attributes = attributes)
    })
}

/// A number that no other stream of the process has had.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamGetId(stream: hipStream_t, streamId: Out<c_ulonglong>) -> hipError_t {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let id_of = |notes: &mut Notes| *notes.id.get_or_insert_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    guard(|| streamId.write("streamId", with_notes(stream, id_of)?))
}
