//! How the standard library's types are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Damage, Node, Persist, Saved, Sink};

macro_rules! persist_whole {
    ($($type:ty),+) => {$(
        impl Persist for $type {
            fn store(&self, _: &mut impl Sink) -> Node<'static> {
                Node::Whole(*self as u64)
            }

            fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
                let Node::Whole(whole) = *saved.node else { return Err(Damage::MISSHAPEN) };
                whole.try_into().map_err(|_| Damage::MISSHAPEN)
            }
        }
    )+};
}
persist_whole!(bool, u32, u64, usize);

impl Persist for f64 {
    fn store(&self, _: &mut impl Sink) -> Node<'static> {
        Node::Number(*self)
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let Node::Number(number) = *saved.node else {
            return Err(Damage::MISSHAPEN);
        };
        Ok(number)
    }
}

impl Persist for f32 {
    fn store(&self, _: &mut impl Sink) -> Node<'static> {
        Node::Number((*self).into())
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        Ok(f64::restore(saved)? as f32)
    }
}

impl Persist for String {
    fn store(&self, _: &mut impl Sink) -> Node<'static> {
        Node::Text(self.clone().into())
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let Node::Text(text) = saved.node else {
            return Err(Damage::MISSHAPEN);
        };
        Ok(text.to_string())
    }
}

impl<T: Persist> Persist for Option<T> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        self.as_ref().map_or(Node::Absent, |value| value.store(sink))
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        match saved.node {
            Node::Absent => Ok(None),
            _ => T::restore(saved).map(Some),
        }
    }
}

impl<T: Persist> Persist for Arc<T> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        T::store(self, sink)
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        T::restore(saved).map(Arc::new)
    }
}

impl<T: Persist> Persist for Box<T> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        T::store(self, sink)
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        T::restore(saved).map(Box::new)
    }
}

fn items<'a>(saved: Saved<'a>) -> Result<&'a [Node<'a>], Damage> {
    let Node::List(items) = saved.node else {
        return Err(Damage::MISSHAPEN);
    };
    Ok(items)
}

impl<T: Persist> Persist for Vec<T> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        Node::List(self.iter().map(|item| item.store(sink)).collect())
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        items(saved)?.iter().map(|item| saved.part(item)).collect()
    }
}

impl<T: Persist + Ord> Persist for BTreeSet<T> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        Node::List(self.iter().map(|item| item.store(sink)).collect())
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        items(saved)?.iter().map(|item| saved.part(item)).collect()
    }
}

impl<K: Persist + Ord, V: Persist> Persist for BTreeMap<K, V> {
    fn store(&self, sink: &mut impl Sink) -> Node<'static> {
        let entry = |(key, value): (&K, &V)| Node::record([("key", key.store(sink)), ("value", value.store(sink))]);
        Node::List(self.iter().map(entry).collect())
    }

    fn restore(saved: Saved<'_>) -> Result<Self, Damage> {
        let entry = |node| {
            Ok((
                Saved { node, ..saved }.field("key")?,
                Saved { node, ..saved }.field("value")?,
            ))
        };
        items(saved)?.iter().map(entry).collect()
    }
}
