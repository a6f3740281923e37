# Build with `rpmbuild -tb mcaload-VERSION.tar.gz`; add `--without mpi` to leave out the MPI layer.
%bcond_without mpi

# Only the major version of Capstone that the headers have will do.
%global capstone_major %(sed -n 's/^#define CS_API_MAJOR //p' %{_includedir}/capstone/capstone.h 2>/dev/null)
# Components and auditors are opened by path, and nothing links them.
%global __provides_exclude_from ^%{_libdir}/(mcaload/.*|libmcaload-(pin|watch)[.]so)$
# Open MPI's package provides its library only under a name with a suffix.
%global __requires_exclude ^libmpi[.]so

Name:           mcaload
Version:        0.3.0
Release:        1%{?dist}
Summary:        Component loader that proves its plugins run their own code
License:        BSD-3-Clause
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make cmake >= 3.20 pkgconfig
BuildRequires:  capstone-devel elfutils-libelf-devel jansson-devel uthash-devel hwloc-devel
%if %{with mpi}
BuildRequires:  openmpi-devel
%endif
# These are opened at run time, where the automatic dependencies cannot see them.
Requires:       libcapstone.so.%{capstone_major}()(64bit)
Requires:       libelf.so.1()(64bit)
Requires:       libjansson.so.4()(64bit)

%description
The mcaload command, the libraries, pins and the coll components.

%package devel
Summary:        Headers, CMake files and pkg-config files of mcaload
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
What builds hosts and components on mcaload.

%if %{with mpi}
%package mpi
Summary:        MPI layer of mcaload, for Open MPI
Requires:       %{name}%{?_isa} = %{version}-%{release}
Requires:       openmpi%{?_isa}

%description mpi
The layer that serves an MPI program's collectives from mcaload's coll components.
%endif

%prep
%setup -q

%build
%set_build_flags
PATH=%{_libdir}/openmpi/bin:$PATH cmake -S . -B build -DBUILD_TESTING=OFF \
    -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
    -DCMAKE_DISABLE_FIND_PACKAGE_UCC=ON -DCMAKE_DISABLE_FIND_PACKAGE_MPI=%{without mpi}
cmake --build build %{?_smp_mflags}

%install
DESTDIR=%{buildroot} cmake --install build

%check
%{buildroot}%{_bindir}/mcaload --check %{buildroot}%{_libdir}/mcaload --strict

%files
%{_bindir}/mcaload
%{_libdir}/libmcaload.so.*
%{_libdir}/libmcaload-coll.so.*
%{_libdir}/libmcaload-pin.so
%{_libdir}/libmcaload-watch.so
%{_libdir}/mcaload/
%{_datadir}/bash-completion/
%{_mandir}/man1/mcaload.1*
%dir %{_datadir}/doc/mcaload
%doc %{_datadir}/doc/mcaload/*.md
%license %{_datadir}/doc/mcaload/copyright

%files devel
%{_includedir}/mcaload/
%{_libdir}/libmcaload.so
%{_libdir}/libmcaload-coll.so
%{_libdir}/cmake/mcaload/
%{_libdir}/pkgconfig/mcaload*.pc
%{_datadir}/mcaload/
%if %{with mpi}
%exclude %{_libdir}/cmake/mcaload/mcaloadMpiTargets*.cmake

%files mpi
%{_libdir}/libmcaload-mpi.so*
%{_libdir}/cmake/mcaload/mcaloadMpiTargets*.cmake
%endif
