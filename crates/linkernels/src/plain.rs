//! The products as ordinary loops: what the kernels mean, and what the tests hold them to.
//!
//! `x` is a list of images, and `w[k]` holds the weights of output k.

/// The twin of [`Matrix::scores`](crate::Matrix::scores): `z[i][k] = b[k] + Σⱼ x[i][j] · w[k][j]`.
pub fn scores(x: &[&[u8]], w: &[Vec<f64>], b: &[f64]) -> Vec<Vec<f64>> {
    let dot = |x: &[u8], w: &[f64]| x.iter().zip(w).map(|(&x, w)| f64::from(x) * w).sum::<f64>();
    x.iter().map(|x| w.iter().zip(b).map(|(w, b)| b + dot(x, w)).collect()).collect()
}

/// The twin of [`Matrix::add_rows`](crate::Matrix::add_rows):
/// `w[k][j] += factor · Σᵢ c[i][k] · x[i][j]`.
pub fn add_rows(x: &[&[u8]], c: &[Vec<f64>], factor: f64, w: &mut [Vec<f64>]) {
    for (x, c) in x.iter().zip(c) {
        for (w, c) in w.iter_mut().zip(c) {
            for (w, &x) in w.iter_mut().zip(*x) {
                *w += factor * c * f64::from(x);
            }
        }
    }
}

/// The twin of [`Matrix::gram`](crate::Matrix::gram): `g[a][b] = Σᵢ d[i] · x[i][a] · x[i][b]`.
pub fn gram(x: &[&[u8]], d: &[f32], pixels: usize) -> Vec<Vec<f64>> {
    let mut g = vec![vec![0.0; pixels]; pixels];
    for (x, &d) in x.iter().zip(d) {
        for a in 0..pixels {
            for b in 0..pixels {
                g[a][b] += f64::from(d) * f64::from(x[a]) * f64::from(x[b]);
            }
        }
    }
    g
}
