package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/firesteel-spark/firesteel/env"
	"github.com/firesteel-spark/firesteel/internal/hadoop"
)

const (
	// An upload holds a few parts of S3's least size, whatever the file's.
	s3PartSize, s3PartsAtOnce = 5 << 20, 2
	// These are S3A's defaults.
	s3ConnectTimeout, s3Silence = 30 * time.Second, 200 * time.Second
)

// s3Store is one bucket. As in S3A, a folder is a prefix of keys or an empty
// object whose key ends in a slash, and anyone may seem to read and write.
type s3Store struct {
	bucket, owner string
	transport     *http.Transport

	mu      sync.Mutex
	options s3.Options
	// guessed means that the bucket has yet to be asked for its region.
	guessed bool
	client  *s3.Client
}

func newS3(host *env.Host, conf *hadoop.Conf, user *hadoop.User, root Path) (store, error) {
	if root.Authority == "" || strings.ContainsAny(root.Authority, "@:") {
		return nil, errors.New("an s3a: path has to start with the name of a bucket")
	}
	settings := s3Settings{host, conf, root.Authority}
	if err := settings.check(); err != nil {
		return nil, err
	}
	endpoint, region, err := settings.endpoint()
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return dialPatiently(ctx, address, s3ConnectTimeout, s3Silence)
		},
		DisableCompression: true, MaxIdleConnsPerHost: 16,
	}
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	credentials, err := settings.credentials(client)
	return &s3Store{bucket: root.Authority, owner: user.Short, transport: transport, guessed: region == "", options: s3.Options{
		BaseEndpoint: endpoint, Region: cmp.Or(region, settings.usualRegion()), Credentials: credentials, HTTPClient: client,
		UsePathStyle: conf.Bool(settings.key("path.style.access"), false),
		// Many other makers' servers reject the newer checksums.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}}, err
}

func (s *s3Store) api(ctx context.Context) *s3.Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		s.client = s3.New(s.options)
	}
	if !s.guessed {
		return s.client
	}
	// Even a refusal names the region. Any other fault shows in the next request.
	_, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &s.bucket}, func(o *s3.Options) { o.RetryMaxAttempts = 1 })
	response, refused := errors.AsType[*awshttp.ResponseError](err)
	if refused && response.Response.Header.Get("X-Amz-Bucket-Region") != "" {
		s.options.Region = response.Response.Header.Get("X-Amz-Bucket-Region")
		s.client = s3.New(s.options)
	}
	s.guessed = err != nil && (!refused || response.HTTPStatusCode() == 0)
	return s.client
}

func objectKey(p Path) *string { return aws.String(p.Path[1:]) }

func folderKey(p Path) *string {
	return aws.String(strings.TrimPrefix(strings.TrimSuffix(p.Path, "/")+"/", "/"))
}

func s3Error(err error) error {
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		switch response.HTTPStatusCode() {
		case http.StatusNotFound:
			return classified{err, fs.ErrNotExist}
		case http.StatusForbidden:
			return classified{err, fs.ErrPermission}
		}
	} else if errors.Is(err, fs.ErrNotExist) {
		return errors.New(err.Error()) // What is missing is a token file, not the object.
	}
	return err
}

func (s *s3Store) file(p Path, size *int64, modified *time.Time) Info {
	return Info{Path: p, Size: aws.ToInt64(size), ModTime: aws.ToTime(modified), Mode: 0o666, Owner: s.owner, Replication: 1}
}

func (s *s3Store) folder(p Path) Info { return Info{Path: p, Mode: fs.ModeDir | 0o777, Owner: s.owner} }

func (s *s3Store) stat(ctx context.Context, p Path) (Info, error) {
	if p == p.root() {
		return s.folder(p), nil
	}
	head, err := s.api(ctx).HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: objectKey(p)})
	if err == nil {
		return s.file(p, head.ContentLength, head.LastModified), nil
	} else if err = s3Error(err); !errors.Is(err, fs.ErrNotExist) {
		return Info{}, err
	}
	below, err := s.api(ctx).ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: &s.bucket, Prefix: folderKey(p), Delimiter: aws.String("/"), MaxKeys: aws.Int32(2),
	})
	if err == nil && len(below.Contents)+len(below.CommonPrefixes) == 0 {
		return Info{}, fs.ErrNotExist
	}
	return s.folder(p), s3Error(err)
}

// entries returns the objects and the prefixes right below a prefix.
func (s *s3Store) entries(ctx context.Context, prefix *string) (objects []types.Object, prefixes []types.CommonPrefix, err error) {
	pages := s3.NewListObjectsV2Paginator(s.api(ctx), &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: prefix, Delimiter: aws.String("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, nil, s3Error(err)
		}
		objects, prefixes = append(objects, page.Contents...), append(prefixes, page.CommonPrefixes...)
	}
	return objects, prefixes, nil
}

func (s *s3Store) list(ctx context.Context, dir Path) ([]Info, error) {
	objects, prefixes, err := s.entries(ctx, folderKey(dir))
	if err == nil && len(objects)+len(prefixes) == 0 && dir != dir.root() {
		return nil, fs.ErrNotExist
	}
	var infos []Info
	for _, object := range objects {
		infos = append(infos, s.file(dir.root().Join(aws.ToString(object.Key)), object.Size, object.LastModified))
	}
	for _, prefix := range prefixes {
		infos = append(infos, s.folder(dir.root().Join(aws.ToString(prefix.Prefix))))
	}
	// The folder's own object, and keys such as a//b and a/../b, are no entries.
	return slices.DeleteFunc(infos, func(info Info) bool { return info.Path == dir || info.Path.Parent() != dir }), err
}

func (s *s3Store) mkdirAll(ctx context.Context, dir Path, _ fs.FileMode) error {
	if dir == dir.root() {
		return nil
	}
	_, err := s.api(ctx).PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.bucket, Key: folderKey(dir), ContentType: aws.String("application/x-directory"), Body: strings.NewReader(""),
	})
	return s3Error(err)
}

func (*s3Store) chmod(context.Context, Path, fs.FileMode) error { return nil }

func (s *s3Store) create(ctx context.Context, p Path, _ CreateOptions, write func(io.Writer) error) error {
	uploader := transfermanager.New(s.api(ctx), func(o *transfermanager.Options) {
		o.PartSizeBytes, o.MultipartUploadThreshold, o.Concurrency = s3PartSize, s3PartSize, s3PartsAtOnce
		o.RequestChecksumCalculation, o.FailTimeout = aws.RequestChecksumCalculationWhenRequired, cleanupTimeout
	})
	reader, writer := io.Pipe()
	uploaded := make(chan error, 1)
	go func() {
		_, err := uploader.UploadObject(ctx, &transfermanager.UploadObjectInput{
			Bucket: &s.bucket, Key: objectKey(p), ContentType: aws.String("application/octet-stream"), Body: reader,
		})
		reader.CloseWithError(s3Error(err))
		uploaded <- s3Error(err)
	}()
	err := write(contextWriter{ctx, writer})
	if err != nil {
		// Only its text, so that a source's own EOF cannot pass for the end of the file.
		writer.CloseWithError(fmt.Errorf("upload given up: %s", err.Error()))
	}
	writer.Close()
	return cmp.Or(err, <-uploaded)
}

func (s *s3Store) open(ctx context.Context, p Path) (io.ReadCloser, error) {
	object, err := s.api(ctx).GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: objectKey(p)})
	if err != nil {
		return nil, s3Error(err)
	}
	return object.Body, nil
}

func (*s3Store) rename(context.Context, Path, Path) error { return errors.ErrUnsupported }

func (s *s3Store) removeAll(ctx context.Context, p Path) (bool, error) {
	switch info, err := s.stat(ctx, p); {
	case err != nil:
		return false, unlessMissing(err)
	case info.Mode.IsDir():
		return true, s.removeTree(ctx, folderKey(p))
	default:
		return true, s.remove(ctx, objectKey(p))
	}
}

func (s *s3Store) remove(ctx context.Context, key *string) error {
	_, err := s.api(ctx).DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: key})
	return s3Error(err)
}

// removeTree goes folder by folder, since some servers keep real ones.
func (s *s3Store) removeTree(ctx context.Context, prefix *string) error {
	objects, prefixes, err := s.entries(ctx, prefix)
	for _, object := range objects {
		if err == nil {
			err = s.remove(ctx, object.Key)
		}
	}
	for _, below := range prefixes {
		if err == nil && len(aws.ToString(below.Prefix)) > len(*prefix) {
			err = s.removeTree(ctx, below.Prefix)
		}
	}
	if err != nil {
		return err
	}
	return s.remove(ctx, prefix)
}

func (s *s3Store) close() { s.transport.CloseIdleConnections() }
