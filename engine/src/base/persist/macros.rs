//! Declaring how a struct or an enum is saved.

/// Saves a struct as a record, with each field under the name given here.
///
/// - `layout` lists constants that the arrays depend on and that the code is compiled for. They are saved too, and a file
///   with other values is refused rather than misread.
/// - `unsaved` lists fields that start at their defaults.
/// - `sound` names a function that checks the restored value.
macro_rules! persist_record {
    (
        $type:ident { $($name:literal => $field:ident),+ $(,)? }
        $(layout { $($layout_name:literal => $constant:expr),+ $(,)? })?
        $(unsaved { $($unsaved:ident),+ })?
        $(sound $check:expr)?
    ) => {
        impl $crate::persist::Persist for $type {
            fn store(&self, sink: &mut impl $crate::persist::Sink) -> $crate::persist::Node<'static> {
                $crate::persist::Node::record([
                    $(($name, $crate::persist::Persist::store(&self.$field, sink)),)+
                    $($(($layout_name, $crate::persist::Persist::store(&$constant, sink)),)+)?
                ])
            }

            fn restore(saved: $crate::persist::Saved<'_>) -> Result<Self, $crate::persist::Damage> {
                $($(if *saved.node.field($layout_name) != $crate::persist::Node::Whole($constant as u64) {
                    return Err($crate::persist::Damage::OTHER_LAYOUT);
                })+)?
                let restored = $type {
                    $($field: saved.field($name)?,)+
                    $($($unsaved: Default::default(),)+)?
                };
                $($crate::persist::Damage::unless(
                    $check(&restored),
                    concat!("the parts of its ", stringify!($type), " do not fit together"),
                )?;)?
                Ok(restored)
            }
        }
    };
}
pub(crate) use persist_record;

/// Saves an enum under the tags given here. A variant's contents are named too, as in
/// `"given" => Given("weights" => weights)` or `"exponential" => Exponential { "alpha" => alpha }`.
macro_rules! persist_tags {
    ($type:ident {
        $($tag:literal => $variant:ident
            $(($inner_name:literal => $inner:ident))?
            $({ $($name:literal => $field:ident),+ })?
        ),+ $(,)?
    }) => {
        impl $crate::persist::Persist for $type {
            fn store(&self, _sink: &mut impl $crate::persist::Sink) -> $crate::persist::Node<'static> {
                match self {
                    $($type::$variant $(($inner))? $({ $($field),+ })? => $crate::persist::Node::variant($tag, [
                        $(($inner_name, $crate::persist::Persist::store($inner, _sink)),)?
                        $($(($name, $crate::persist::Persist::store($field, _sink)),)+)?
                    ]),)+
                }
            }

            fn restore(saved: $crate::persist::Saved<'_>) -> Result<Self, $crate::persist::Damage> {
                match saved.tag()? {
                    $($tag => Ok($type::$variant $((saved.field($inner_name)?))? $({ $($field: saved.field($name)?),+ })?),)+
                    _ => Err($crate::persist::Damage::UNKNOWN_TAG),
                }
            }
        }
    };
}
pub(crate) use persist_tags;
