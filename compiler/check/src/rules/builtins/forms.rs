//! How the builtins that have no one signature are called, as hints and editors show it.

/// A result, a name and parameters, written as Resid.
#[derive(Clone, Copy)]
pub struct Form(&'static str);

impl Form {
    /// All of it.
    pub fn text(self) -> &'static str {
        self.0
    }

    /// What stands before the parameters, and each of them.
    pub fn written(self) -> (&'static str, Vec<&'static str>) {
        let name = self.name();
        let open = self.0.find(&format!("{name}(")).expect("it is there") + name.len();
        let mut depth = 0;
        let separates = |letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0 && letter == ','
        };
        let inputs = self.0[open + 1..self.0.len() - 1].split_terminator(separates);
        (&self.0[..open], inputs.map(str::trim).collect())
    }

    /// The word before the last pair of brackets.
    pub fn name(self) -> &'static str {
        let mut depth = 0;
        let open = self.0.rfind(|letter| {
            depth += i32::from(letter == ')') - i32::from(letter == '(');
            depth == 0
        });
        let lead = &self.0[..open.expect("its brackets are paired")];
        lead.rsplit(' ').next().unwrap_or(lead)
    }
}

pub(crate) fn names(forms: &[Form]) -> Vec<&'static str> {
    forms.iter().map(|form| form.name()).collect()
}

pub(crate) const LIST_METHODS: &[Form] = &[
    Form("Int len()"),
    Form("List(T) concat(List(T) other)"),
    Form("List(T) with(Int index, T element)"),
    Form("List(T) fill(Int from, Int count, T element)"),
    Form("List(T) grow(Int count, T element)"),
    Form("Bool contains(T element)"),
    Form("List(T) reverse()"),
    Form("T sum()"),
];

pub(crate) const MAP_METHODS: &[Form] = &[
    Form("Int len()"),
    Form("Option(V) get(K key)"),
    Form("Map(K, V) insert(K key, V value)"),
    Form("Map(K, V) remove(K key)"),
    Form("Bool contains(K key)"),
    Form("List(K) keys()"),
    Form("List(V) values()"),
];

pub(crate) const SET_METHODS: &[Form] = &[
    Form("Int len()"),
    Form("Set(T) insert(T element)"),
    Form("Set(T) remove(T element)"),
    Form("Bool contains(T element)"),
    Form("List(T) to_list()"),
    Form("Set(T) union(Set(T) other)"),
    Form("Set(T) intersection(Set(T) other)"),
    Form("Set(T) difference(Set(T) other)"),
];

/// Only text of a fixed capacity has the last.
pub(crate) const TEXT_METHODS: &[Form] = &[Form("Int len()"), Form("Int capacity()")];

pub(crate) const BUILDER_METHODS: &[Form] = &[
    Form("B push(P piece)"),
    Form("B push_char(Int code)"),
    Form("T finish()"),
    Form("Result(T, Int) try_finish()"),
    Form("Void discard()"),
];

pub(crate) const MATCHERS: &[Form] = &[
    Form("toEqual(T wanted)"),
    Form("toBe(T wanted)"),
    Form("toNotEqual(T unwanted)"),
    Form("toBeTrue()"),
    Form("toBeFalse()"),
    Form("toBeNull()"),
    Form("toHaveLength(Int length)"),
    Form("toContain(E part)"),
    Form("toBeCloseTo(Float wanted, Int digits)"),
    Form("toMatch(Str pattern)"),
    Form("toSatisfy(Bool closure(T) predicate)"),
    Form("toThrow()"),
];

pub(crate) const FUNCTIONS: &[Form] = &[
    Form("T abs(T number)"),
    Form("T min(T a, T b)"),
    Form("T max(T a, T b)"),
    Form("T clamp(T number, T low, T high)"),
    Form("List(T) sort(List(T) list, using = compare)"),
    Form("assert(Bool condition, Str message)"),
    Form("rt_assert(Bool condition, Str message)"),
    Form("todo(Str message)"),
    Form("unimplemented(Str message)"),
    Form("known(T value)"),
    Form("comptime_print(T value)"),
    Form("expect(T value)"),
    Form("Some(T)"),
    Form("Ok(T)"),
    Form("Err(E)"),
];
