//! What a name means: among the declarations of all modules, and among local variables.

pub mod lookup;
pub mod modules;
pub mod scope;
pub mod type_names;
pub mod uncovered;

use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::modules::{Modules, Space};

/// The index of a program.
pub(crate) fn index(draft: &mut Draft) -> Modules {
    let mut modules = Modules::default();
    modules.add_units(draft);
    // Only now is it known whether the right side of `type A = B(..);` names a type.
    for declaration in modules.declarations.clone() {
        let names = Names::new(&modules, modules.module_of(draft, declaration));
        if type_names::is_sum_of_one(draft, names, declaration) {
            let variant = *draft
                .graph
                .operands(declaration)
                .last()
                .expect("it has a right side");
            modules.index(draft, Space::Variant, variant, declaration);
            modules.sums_of_one.insert(declaration);
        }
    }
    modules
}
