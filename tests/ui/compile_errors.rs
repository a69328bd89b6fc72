//! The compile errors for code outside the subset, and for mistakes in a derive.

#[test]
#[rustversion::attr(not(stable(1.95)), ignore = "rustc's wording is pinned for Rust 1.95")]
fn each_points_at_the_users_token() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
