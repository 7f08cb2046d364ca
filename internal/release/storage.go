package release

// S3AOnSDK2 is true where Hadoop's S3A is built on version 2 of Amazon's SDK,
// and puts its own providers in the place of some of version 1.
var S3AOnSDK2 = since("4.0.0")
